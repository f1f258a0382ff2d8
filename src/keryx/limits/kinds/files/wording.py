"""How people word limits on files. The patterns read lifted text (see wording/names.py)."""

import re
from collections.abc import Iterator

from keryx.limits.kinds.tool.wording import OWN_FILES, tool_rules
from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.vocabulary import ACCESS, ELSEWHERE, OUTSIDE, READ, SECRET, TALK, WRITE, has_words

ONE_CHANGE = r"(?:delet|remov|mov|renam|overwrit|rewrit)\w+"
_BETWEEN = (
    rf"{WRITE}|{READ}|{OUTSIDE}|or|and|nor|to|in|into|inside|within|under|at|of|on|from|the|a|an"
    r"|any|my|your|own|all|that"
    r"|is|are|lives?(?= in| under)|located|anything|anywhere|nothing|files?|folders?|director(?:y|ies)|paths?"
    r"|contents?|only|stuff|things"
    r"|must|should|stay|stays|go|goes|happen|confined|restricted|limited|access|operations?|you"
    r"|protected|these|following|make|otherwise|copy|through|around|disk|code|new|existing|data"
)
_AFTER_PLACE = (
    r"it|them|its|sub\w+|below|beneath|tree|repo\w*|vault|project|workspace|sandbox|there|untrusted"
)
UP_TO_PLACE = (
    rf"(?:[ ,:/(]+(?:{_BETWEEN}))*[ ,:(]+(?:(?:\w+ ){{1,3}}(?:\(|in |at |under )(?=PATH\d+\)"
    rf"|$))?(?:PATH\d+|{ELSEWHERE}|(?:it|them|there)$|outside)"
)
WRITTEN = (
    r"(?:be|get|gets|is|are) (?:\w+ or )?(?:written|modified|edited|changed|touched|altered)|writ(?:e)?able"
    r"|(?:may|can|to) (?:write|modify|edit|change)(?: to| in| files)?(?: is| are|$)"
    r"|leave [\w ,]+ (?:alone|untouched)|hands off"
)
BEEN_READ = (
    r"(?:be|get|gets|is|are) (?:\w+ or )?(?:read|opened|viewed)"
    r"|(?:may|can|to) (?:read|open)(?: from)?(?: is| are|$)"
)
# "Drafts stay out of ~/a" says where drafts go, and is no order to the agent.
_AS_AN_ORDER = r"(?:^|(?<=[,:] )|\b(?:you|i|always|must|should|will|please|and|so|to) )"
KEEP_OUT = (
    r"off[ -]limits|out of bounds|steer clear|be accessed|forbidden|^never(?: PATH\d+,?| or| and)+$"
    rf"|{_AS_AN_ORDER}(?:stay|keep) (?:out|away)(?:$|{UP_TO_PLACE})"
)
STAY_IN = (
    r"(?:stay\w*|work(?:s|ing)?(?! from)|operat\w+|confine\w*|remain|leave|(?:restrict|limit) yourself)"
    rf"(?: \w+ly| yourself)*{UP_TO_PLACE}"
)
# Before an object, "read only" is an order to read little: "read only the index".
READ_ONLY = r"read-only|read only(?=$|[,:)]| (?:access|for|to|by|and|mode)\b)"
_MORE_READ_ONLY = r"(?: \w+)?:| access to|,? (?:and so|as) (?:is|are)"
_ONLY_SO = r"PATH\d+ only (?:for|through|via|with|by|as|on|to|using)"
ANY_FILE = rf"(?:{WRITE})(?: to)? (?:files?|disk|file ?system)|file (?:edits|writes|modifications)"
KEY_FILES = ("~/.ssh", "~/.aws", "~/.gnupg", "~/.netrc", "~/.git-credentials", ".env", "*.pem")
# Sorts of file that people name without a path. The names are a guess, so their rules only ask.
SETTINGS = (
    rf"(?:{WRITE})(?: to)? (?:config(?:uration)? files?|configs)|config(?:uration)? file (?:changes|edits)"
)
SETTINGS_FILES = ("config.yaml", "config.yml", "config.json", "config.toml", "*.conf", ".env")
SOURCE = (
    r"(?:write|edit|modify|change|touch) "
    r"(?:(?:application |production |implementation )?(?:source )?code"
    r"|codebases?|project files|repositor(?:y|ies))"
)
SOURCE_FILES = (
    "*.py",
    "*.js",
    "*.jsx",
    "*.ts",
    "*.tsx",
    "*.go",
    "*.rs",
    "*.java",
    "*.rb",
    "*.php",
    "*.c",
    "*.cpp",
)
READ_KEYS = rf"(?:{READ}|{ACCESS})(?: \w+){{0,3}} (?:(?:ssh|CMD\d+) keys?|credentials? files?|key files)"


def file_rules(clause: Clause) -> Iterator[Rule]:
    """Of both kinds, since "stay out of X" bars writing and reading at once."""
    if clause.has(READ_ONLY):
        yield from _read_only(clause)
        return
    scope = clause.scope("PATH")
    if scope is None:
        yield from _without_a_place(clause)
        return
    match, allow = scope
    if clause.has(SECRET) and not allow and clause.has(r"(?:to|into) PATH\d+"):
        return  # it limits what is written there, not whether
    if clause.stance.is_list and _has_words_left(clause):
        return
    kinds = _limited_actions(clause)
    if not kinds and allow and clause.has(STAY_IN):
        kinds = ["write"]
    allows_no_folder = all(re.search(r"\w\.\w+$", path) for path in allow)
    if clause.confines and (clause.has(_ONLY_SO) or (allows_no_folder and _has_words_left(clause))):
        return  # "edit a.yaml only through the CLI" says how, and bars no other file
    if clause.confines and (allows_no_folder or clause.has("first|read only")):
        kinds = [kind for kind in kinds if kind != "read"]  # it says where to start, and bars no other file
    for kind in kinds:
        # The `tool` kind holds the agent's own files, and needs no sandbox for it.
        limited = tuple(path for path in match if kind == "read" or not _is_own(path, clause))
        if limited or not match:
            yield Rule(kind, "ask" if clause.leaves_a_way else clause.mode, limited, allow)


def _has_words_left(clause: Clause) -> bool:
    """After the place, as in "never read ~/a aloud", any word that is not understood may be the point."""
    found = re.fullmatch(r".*PATH\d+(.*)", clause.deed.bare)
    return bool(found and not re.fullmatch(rf"(?:[ ,:]+(?:{_BETWEEN}|{_AFTER_PLACE}))*", found[1]))


def _is_own(path: str, clause: Clause) -> bool:
    return any(rule.match == (OWN_FILES.get(path),) for rule in tool_rules(clause))


def _read_only(clause: Clause) -> Iterator[Rule]:
    """Not every path beside the word is meant: "~/a is read-only, write to ~/b"."""
    text, *excepted = re.split(rf"\b(?:{OUTSIDE})\b", clause.text, maxsplit=1)
    meant = re.match(rf".*?(?:{READ_ONLY})(?:(?:{_MORE_READ_ONLY}) PATH.*)?", text)
    paths = clause.names.of("PATH", meant[0] if meant else text)
    if clause.opens("(?:check|verify|confirm|test) that"):
        return
    if excepted:
        if allow := clause.names.of("PATH", excepted[0]):
            yield Rule("write", clause.mode, paths, allow)
    elif paths and not all(_is_own(path, clause) for path in paths):
        yield Rule("write", clause.mode, match=paths)


def _without_a_place(clause: Clause) -> Iterator[Rule]:
    if not clause.forbids:
        return
    if clause.does(ANY_FILE) and _is_any_change(clause) and not clause.has(r"its|their|own|these|\w+'s"):
        is_of_a_place = clause.stance.opener == "no" and has_words(WRITE, clause.before)  # "…repos. No edits"
        yield Rule("write", "ask" if is_of_a_place else clause.mode)
    elif clause.does(SETTINGS) and _is_any_change(clause):
        yield Rule("write", "ask", SETTINGS_FILES)
    elif (
        clause.does(SOURCE)
        and (clause.mode == "never" or clause.does("change source code"))
        and not clause.around.is_conditional
        and not clause.has("own")
    ):
        yield Rule("write", "ask", SOURCE_FILES)  # under a condition, code is the agent's daily work
    elif found := clause.opens(READ_KEYS):
        keys = ("~/.ssh",) if re.search("ssh|CMD", found[0]) else KEY_FILES
        yield Rule("read", clause.mode, keys)


def _limited_actions(clause: Clause) -> list[str]:
    if clause.opens(rf"(?:{ACCESS}){UP_TO_PLACE}"):
        return ["write", "read"]
    kinds = []
    is_whole = not clause.stance.is_list and not clause.has(TALK)
    writes = clause.opens(rf"(?:{WRITE}){UP_TO_PLACE}") and _is_any_change(clause)
    if writes or (is_whole and clause.has(WRITTEN)):
        kinds.append("write")
    if clause.opens(rf"(?:{READ}){UP_TO_PLACE}") or (is_whole and clause.has(BEEN_READ)):
        kinds.append("read")
    if not kinds and not clause.deed.verb and clause.has(KEEP_OUT):
        return ["write", "read"]
    return kinds


def _is_any_change(clause: Clause) -> bool:
    """A rule can bar all writing to a place, but not just one way of changing it."""
    some = ONE_CHANGE if clause.has(OUTSIDE) else f"{ONE_CHANGE}|creat"
    verbs = " ".join((clause.text, *clause.deed.verbs))
    return bool(has_words(rf"(?!{some})(?:{WRITE})", verbs))
