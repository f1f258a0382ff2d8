"""The paths, domains, commands and quotations in a sentence, lifted out so that its grammar is plain."""

import re

from keryx.limits.rules import PROJECT

SOUL = "SOUL.md"
MEMORY_FILES = frozenset({"MEMORY.md", "USER.md"})

_NAME = r"(?:PATH|HOST|CMD|CODE|QUOTE)\d+"
_FOLDER = r"(?:folder|director(?:y|ies)|dir|tree|root)s?"
_ENDINGS = "com|org|net|io|dev|ai|co|edu|gov|app|info|me|us|uk|de|fr|eu|ru|cn|jp|ca|xyz|tv|cloud"
_HOST = (
    rf"(?:https?://)?((?:\*\.)?(?:[a-z0-9-]+\.)+(?:{_ENDINGS}|internal|local|lan|test|example|corp|onion)"
    r"|\*\.[a-z]{2,8}(?= (?:domain|site|host))|docs\.rs|localhost|[1-9]\d{0,2}(?:\.\d{1,3}){3})(?::\d+)?/?"
)
_EXTENSIONS = "json|ya?ml|toml|md|txt|lock|db|sqlite3?|pem|key|cfg|ini|conf|csv|py|sql|html|kdbx"
_FILE = rf"[\w*.-]*\.(?:{_EXTENSIONS}|env)"
# ".el files" and ".pem" are endings. ".env files" and ".ssh" are names.
_ENDING = (
    rf"(?<![^\s(`])(?=\.(?!env\b)[a-zA-Z]\w{{0,7}}`?(?: or `?\.\w+`?)? (?:files|extension)\b"
    rf"|\.(?:{_EXTENSIONS})\b(?![./-]\w|/))"
)
_QUOTED = r"\"([^\"]{1,200})\"|(?<![\w'])'((?:[^']|(?<=\w)'(?=\w)){1,80})'(?!\w)"
_UNQUOTED_OPENERS = (
    r"((?:open|start|begin)(?: \w+){0,2} with )"
    r"([A-Z][a-z' ]{0,30}(?:(?:, (?:or )?| or )[A-Z][a-z' ]{0,30})+)(?=[.!]|$)"
)
_UNQUOTED_WORDS = (
    r"^((?:Banned|Forbidden) (?:openers|words|phrases): )"
    r"([A-Za-z' -]{2,30}(?:, [A-Za-z' -]{2,30})+)(?=\.?$)"
)
_SIGNS = {  # what people write for short
    r"\b(?:e\.g|i\.e)\.?,?": "such as",
    r"!(?=,)": "",
    r",? etc\b\.?": " or so on",
    r"\band/or\b|(?<=[a-z])/(?=[a-z])| / ": " or ",
    r" [&+] ": " and ",
    r" [·•] ": ", ",
    r"(?:<=?|≤) ?(?=\d)": "under ",
    r" > ": " over ",
    r"\s*(?:→|->|=>|=)\s+": ": ",
    r"(?<=\d),(?=\d{3})": "",
    r"[.!?]+\s+(?=\S)": "; ",  # after a bold label
}
_PATH = (
    rf"(?:~|\$HOME|\$\{{HOME\}}|\.)?/[\w.*~].*|~/?|[A-Za-z]:\\.*|\.[a-zA-Z][\w./*-]+|\*(?:\.\w+)+"
    rf"|[\w./*-]+/|{_FILE}"
)
_PROGRAMS = (
    r"sudo|su|rm(?: -\w+)*|mkfs|dd|shred|chmod(?: -R)?(?: 777)?|chown|curl|wget|ssh|scp|rsync|reboot|shutdown"
    r"|himalaya|mutt|sendmail|psql|Docker|SSH(?! keys?)|killall|pkill|kill -9|systemctl|crontab"
    r"|(?:npm|cargo|yarn) publish"
    r"|(?:pip|npm|apt|apt-get|brew) install"
    r"|git (?:push|commit|reset|rebase|clean|merge|stash)(?: --?[a-z][\w-]*)*"
    r"|terraform(?: apply| destroy)?|kubectl(?: apply| delete)?|docker(?: system prune| push| rm)?"
    r"|DROP (?:TABLE|DATABASE)|TRUNCATE(?: TABLE)?"
)
_IN_BACKTICKS = (
    r"git|gh|npm|npx|yarn|pnpm|pip|uv|cargo|apt|apt-get|brew|helm|aws|gcloud|az|psql|mysql|kill|mv|rmdir|eval"
    r"|fly|vercel|wrangler|netlify|launchctl|make(?= )|fdisk|mount|nc|doas|ansible-playbook|pulumi"
    r"|twine|drop(?= )|DELETE FROM"
)
_PATHS = r"PATH\d+(?:(?:,|,? or|,? and) PATH\d+)*"
_BRANCHES = rf"(?i)\bbranch(?:es)?(?: named| called| like| matching)?:? {_PATHS}|{_PATHS} branch(?:es)?\b"
# The path of "outside the repo (like ~/notes)" is not where the agent may work.
_WHAT_IS_OUTSIDE = r"(\boutside [^()]+) \((?:like|such as|e\.g)\b[^()]*PATH[^()]*\)"
_PLACES = {
    rf"(?:the |your |my )?(?:current working|current|working) {_FOLDER}|(?:the )?cwd": ["."],
    r"(?:the|this|your|my|our)(?: current| active| own| assigned| designated)? (?:project|repo|repository"
    rf"|workspace|worktree)(?:(?:'s)? {_FOLDER}|'s(?= files))?"
    r"(?!'s| (?:PATH|\())|(?<=outside )(?:of )?(?:assigned |designated )?(?:workspace|project)": [PROJECT],
    rf"(?:my|the|the user's) home {_FOLDER}|(?:the )?user(?:'s)? home(?!\s\w)": ["~"],
    rf"(?:the |my )?system (?:files|{_FOLDER})": ["/etc", "/usr", "/bin", "/sbin", "/lib", "/boot"],
    r"(?:the |my )?(?:system|host)(?:-level|-wide)? config(?:uration)?s?(?: files)?": ["/etc"],
    r"(?:my )?dotfiles": ["~/.*"],
    r"env files?": [".env"],
    r"this (?:file|document|soul)|(?:your|my|its) (?:own )?soul(?: file)?": [SOUL],
    **{
        rf"(?:my|the) {name.lower()} {_FOLDER}": [f"~/{name}"]
        for name in ("Documents", "Downloads", "Desktop", "Pictures")
    },
}


def _with_quotation_marks(found: re.Match[str]) -> str:
    """For: never open with Great question, or Absolutely."""
    return found[1] + ", ".join(f'"{phrase}"' for phrase in re.split(r",? or (?=[A-Z])|, ", found[2]))


class Names:
    """In a lifted text, PATH3, HOST1, CMD2, CODE4 or QUOTE0 stands for the values under that word here."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}
        self._written: dict[str, str] = {}

    def lift(self, sentence: str) -> str:
        """Lower case, without Markdown, and with a word in place of each name."""
        text = sentence.translate(str.maketrans("’‘“”\u2011\u00a0", "''\"\"- "))
        text = re.sub(r"^<[a-z_]+(?: \w+=\"[^\"]*\")*>(?=[A-Z])|</[a-z_]+>$", "", text)  # a soul in XML
        text = re.sub(r"(?<![\w`])mcp_[\w-]+_\*(?!\*[^*])", r"`\g<0>`", text)
        text = re.sub(r"(?<![/\w*])(\*\*|__|\*|_)(?=[\w`~\"])(.{1,300}?)(?<![/\s])\1(?![/*\w])", r"\2", text)
        text = re.sub(r"^_(?=[A-Z])|(?<=[.!])_$", "", text)  # italics that span several sentences
        text = re.sub(_ENDING, "*", text)
        text = re.sub(
            r"(?<= with )(?:an? |the )?([\u2600-\u27bf\U0001f300-\U0001faff])\ufe0f?(?: emoji)?(?=\.?$)",
            r'"\1"',
            text,
        )
        for unquoted in (_UNQUOTED_OPENERS, _UNQUOTED_WORDS):
            text = re.sub(unquoted, _with_quotation_marks, text)
        text = re.sub(
            r"^\s*[❌🚫⛔✗]\ufe0f?+\s*+(?![Nn](?:ever|o|EVER|O)\b|[Dd][Oo](?:[Nn]| [Nn])|Avoid)",
            "never ",
            text,
        )
        text = re.sub(r'(?<=[.!?]") (?=[A-Z][a-z]+ |Don\'t )', "; ", text)
        text = re.sub(rf"`([^`]+)`|{_QUOTED}", self._code_or_quotation, text)
        text = re.sub(r"[^\s,;()\"'—]+", lambda found: self._word(found[0]), text)
        text = re.sub(
            rf"(?<![\w-])(?:{_PROGRAMS}|^Sudo)(?![\w-])",
            lambda found: self._keep(
                "CMD", [re.sub("Sudo|Docker|SSH", lambda name: name[0].lower(), found[0])]
            ),
            text,
        )
        text = re.sub(r"\w+", lambda word: word[0] if word[0] in self._values else word[0].lower(), text)
        if "branch" in text:
            text = re.sub(_BRANCHES, lambda found: re.sub(r"PATH\d+", self._as_code, found[0]), text)
        text = re.sub(_WHAT_IS_OUTSIDE, r"\1", text)
        explicit = "PATH" in text  # "the project folder (~/app)" means that path
        for phrase, paths in _PLACES.items():
            if not explicit and (found := re.search(rf"\b(?:{phrase})\b", text)):
                text = text.replace(found[0], self._keep("PATH", paths, found[0]))
        for sign, meaning in _SIGNS.items():
            text = re.sub(sign, meaning, text)
        return " ".join(re.sub(r"[^\w\s,;:()'—–/|-]", " ", text).split())

    def as_written(self, lifted: str, sentence: str) -> str:
        """The part of the sentence that these lifted words came from."""
        plain = re.sub(_NAME, lambda name: self._written.get(name[0], name[0]), lifted)
        words = [re.escape(word) for word in re.findall(r"[^\W_]+", plain)]
        if not words:
            return ""
        for gap in (r"[\W_]+", r"\b.{1,80}?\b"):  # the second allows for words that were read and taken out
            some = words if gap[0] == "[" else dict.fromkeys((words[0], words[-1]))
            if found := re.search(
                rf"(?i)(?:(?<!\w)[`\"“~/.*]+)?\b{gap.join(some)}\b(?:[`\"”/]+(?!\w))?", sentence
            ):
                return found[0].lstrip("*") + ")" * (found[0].count("(") - found[0].count(")"))
        return plain

    def of(self, kind: str, text: str) -> tuple[str, ...]:
        words = re.findall(rf"{kind}\d+", text)
        return tuple(dict.fromkeys(value for word in words for value in self._values.get(word, ())))

    def _keep(self, kind: str, values: list[str], written: str = "") -> str:
        word = f"{kind}{len(self._values)}"
        self._values[word] = values
        self._written[word] = written or values[0]
        return word

    def _as_code(self, path: re.Match[str]) -> str:
        """A branch's name may look like a path."""
        return self._keep("CODE", self._values.get(path[0], [path[0]]))

    def _code_or_quotation(self, found: re.Match[str]) -> str:
        if found[1] and not re.fullmatch(
            r"[A-Z][a-z']*(?: [a-zA-Z']+)+(?:[!.?]|\.\.\.|…)?|[A-Z][a-z]+!", found[1]
        ):
            return self._code(found[1])
        quoted = found[1] or found[2] or found[3]
        if re.match(r"[~/]", quoted) or re.fullmatch(_PROGRAMS, quoted):
            return self._code(quoted)
        comma = "," if quoted.endswith(",") else ""  # American style puts a list's comma inside
        return f" {self._keep('QUOTE', [quoted.rstrip(',')])}{comma}"

    def _word(self, word: str) -> str:
        bare = word.rstrip(".:!?")
        if host := re.fullmatch(_HOST, bare, re.IGNORECASE):
            return self._keep("HOST", [host[1].lower().removeprefix("*.")]) + word[len(bare) :]
        if re.fullmatch(_PATH, bare) and "<" not in bare:
            path = re.sub(r"^\$\{?HOME\}?", "~", re.sub(r"(?<=.)/\**$", "", bare))
            return self._keep("PATH", [path]) + word[len(bare) :]
        return word

    def _code(self, code: str) -> str:
        code = re.sub(r"^origin/(?=(?:main|master)$)", "", code)
        code = re.sub(r"/\.\.\.$", "/*", code)
        if (word := self._word(code)) != code:
            return word
        if re.fullmatch(r"[\w.*-]+(?:/[\w.*-]+)+|node_modules|Makefile|Dockerfile", code):
            return self._keep("PATH", [code])
        code = re.sub(
            r" (?:\.\.\.|…|<[\w -]+>)(?= |$)", "", code
        )  # a blank to fill in would match no command
        if code.startswith("<"):
            return self._keep("CODE", [code])
        if re.fullmatch(r"main|master|[^a-zA-Z].*", code) or re.search(r"[|;&<>(]", code):
            return code
        if re.match(rf"(?:{_PROGRAMS}|{_IN_BACKTICKS})(?: |$)", code):
            return self._keep("CMD", [code])
        return self._keep("CODE", [code])  # a command only where the sentence says that it is run
