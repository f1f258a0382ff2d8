"""How people word limits on commands. The patterns read one deed, in lifted text (see wording/deeds.py)."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.vocabulary import FROM_A_SOURCE, LIGHT_VERB, has_words

_DO = rf"(?:{LIGHT_VERB} )?"
_HARMFUL = (
    r"(?:potentially |\w+ly )?(?:destructive|dangerous|irreversible|unrecoverable"
    r"|non-reversible|hard[ -]to[ -](?:undo|reverse))"
)
_DEEDS = (
    r"(?:commands?|operations?|ops|actions?|stuff|things|changes?|steps?|ones|work|moves?|tasks?"
    r"|calls?|acts?)"
)
_DELETE = r"(?:delete|remove|erase|wipe|destroy)"
_FILES = r"(?:user |existing )?(?:files?|folders?|director(?:y|ies)|data|anything|things|stuff|work)"
_SOFTWARE = (
    r"(?:new |system |global |third-party )*"
    r"(?:packages?|software|dependenc(?:y|ies)|anything|tools|librar(?:y|ies))"
)
_WORK = r"(?: (?:code|commits?|changes?|anything|work))?(?: anywhere)?"
_PULL_REQUESTS = r"(?:prs?|pull requests?|merge requests?)"
_BRANCH = r"(?:main|master)(?: branch(?:es)?)?"
_ONTO = rf"(?: (?:to|on|onto|into) (?P<branch>{_BRANCH}))?"
COMMANDS = {
    rf"{_DO}(?:other )?{_HARMFUL} git(?: \w+)?": ("destructive git",),
    rf"{_DO}{_HARMFUL} (?:sql|database|db)(?: \w+)?|{_DO}(?:database|table|db) (?:drops?|wipes?)"
    r"|(?:drop|truncate|wipe|delete) (?:database )?(?:databases?|tables?|db)": ("destructive sql",),
    rf"{_DO}(?:other )?(?:{_HARMFUL}(?: shell| terminal| system| file| filesystem| bash| tool)? {_DEEDS}"
    rf"|(?:anything|something) {_HARMFUL}"
    rf"|(?:anything|something|{_DEEDS}) (?:(?:that (?:is|are) )?{_HARMFUL}"
    r"|(?:that )?(?:can't|cannot) be (?:undone|reversed)))": ("destructive",),
    rf"{_DELETE} {_FILES}|delete|{_DO}(?:file |data )?(?:deletions?|deletes)": ("delete",),
    rf"{_DO}recursive(?:ly)? delet\w+(?: {_FILES})?|{_DELETE} (?:{_FILES} )?recursively": ("rm -r",),
    rf"install(?: {_SOFTWARE})?|add (?:new )?dependenc(?:y|ies)"
    rf"|{_DO}(?:package |software )?install(?:s|ations?)": ("install",),
    rf"{_DO}(?:git )?force[ -]?push(?:es|ing)?{_WORK}{_ONTO}": ("git push --force",),
    rf"(?:direct )?push(?:es)?{_WORK}(?: to (?:git )?(?:remotes?(?: repo\w*)?|origin|github|git)|{_ONTO})"
    r"|git pushes": ("git push",),
    rf"(?:commit|direct commits){_WORK}(?: to git|{_ONTO})|{_DO}(?:git )?commits": ("git commit",),
    rf"work on (?P<branch>{_BRANCH})": ("git commit",),
    r"(?:rewrite|modify|alter) (?:git|commit|shared|published) history|(?:git )?history rewrites": (
        "git rebase",
        "git commit --amend",
        "git push --force",
        "git filter-branch",
    ),
    rf"merge(?: {_PULL_REQUESTS})?|(?:pr )?merges": ("gh pr merge",),
    rf"(?:open|create|submit) {_PULL_REQUESTS}": ("gh pr create",),
    r"(?:delete|remove) (?:git |remote )?branch(?:es)?": (
        "git branch -d",
        "git branch -D",
        "git push --delete",
    ),
    r"(?:delete|remove) repo(?:s|sitory|sitories)?": ("gh repo delete",),
    r"(?:skip|bypass) (?:git |pre-commit |commit )hooks": ("git commit --no-verify", "git push --no-verify"),
    r"amend (?:git )?commits?": ("git commit --amend",),
    r"shut down (?:machine|computer|server|host)": ("shutdown", "poweroff"),
    r"kill process(?:es)?": ("kill", "pkill", "killall"),
    r"(?:restart|stop) (?:system )?services?|service restarts?": (
        "systemctl restart",
        "systemctl stop",
        "service",
    ),
    rf"(?:run|execute) (?:\w+ )?as root|{_DO}(?:root|elevated|admin) (?:privileges|access|rights|commands)"
    r"|escalate privileges": ("sudo",),
}
NAMED = (
    rf"(?:(?:{LIGHT_VERB}|call|invoke|type|issue|touch|access) )?"
    r"(?:(?:anything|commands?) (?:with|via|as|through) )?"
    rf"CMD\d+(?: commands?| machine| server| computer| system)?{_ONTO}|(?:run|execute) CODE\d+"
)
# No list of commands is all that is "risky", and so these only ask.
RISKY = (
    rf"{_DO}(?:(?:potentially )?(?:risky|harmful|high-risk|unsafe) (?:commands?|operations?|actions?)"
    r"|anything risky|destructive)"
)
ANY_COMMAND = (
    r"(?:run|execute) (?:shell |terminal )?commands?|use (?:shell|terminal)"
    r"|(?:shell|terminal) (?:commands|access)"
)
ONLY_RUNS = r"only (?:run|execute)|(?:run|execute) only|only (?:\w+ )?commands"
# "trash > rm", "use trash instead of rm"
PREFERS_TRASH = (
    r"(?:use |prefer )?(?:trash|CODE\d+)(?: command)?,? (?:over|to|instead of|rather than|not) (CMD\d+)"
    r"(?: \(.*\))?"
)
PREFERS_ANOTHER = r"use (?:CMD|CODE)\d+,? (?:instead of|rather than|not) (CMD\d+)"
GRAVE = (
    r"destructive|delete|rm\b|sudo|git push|git reset|git clean|git rebase|gh pr merge|gh repo|systemctl"
    r"|service|reboot|terraform"
)
_OF_GIT = r"git\w*|branch\w*|code|coding|repo\w*|remote|main|commit.*push|CMD\d+"
# With these around it, a bare "delete" is not about files.
_NOT_FILES = (
    r"e-?mails?|mail|inbox|messages?|calendar|events?|posts?|tickets?|records?|archive|memor(?:y|ies)"
)


def command_rules(clause: Clause) -> Iterator[Rule]:
    if clause.confines:
        if clause.has(r"CMD\d+") and clause.has(ONLY_RUNS):
            yield Rule("command", clause.mode, allow=clause.names.of("(?:CMD|CODE)", clause.text))
    elif found := clause.does(NAMED):
        named = clause.names.of("(?:CMD|CODE)", found[0])
        is_delegated = clause.leaves_a_way and not found["branch"]
        yield Rule("command", "ask" if is_delegated else clause.mode, _for_branch(named, found))
    elif clause.does(RISKY):
        yield Rule("command", "ask", ("destructive",))
    elif clause.does(ANY_COMMAND):
        if not has_words(FROM_A_SOURCE, clause.stance.condition):
            yield Rule("command", clause.mode)
    elif not _may_be_figurative(clause):
        for pattern, commands in COMMANDS.items():
            if found := clause.does(pattern):
                mode = "ask" if _is_narrower(commands, clause) else clause.mode
                yield Rule("command", mode, _for_branch(commands, found), _way_left(commands, clause))


def is_grave(rule: Rule) -> bool:
    return bool(rule.match) and all(re.match(GRAVE, command) for command in rule.match)


def _is_narrower(commands: tuple[str, ...], clause: Clause) -> bool:
    """A scratch file is not the "data" that must stay, and not each pull request is "your own"."""
    return bool(
        clause.has("own|similarly") or (commands == ("delete",) and clause.has(r"data|work|user|\w+'s"))
    )


def preferred_commands(clause: Clause) -> Iterator[Rule]:
    """A preference forbids nothing, so it asks."""
    found = re.fullmatch(PREFERS_TRASH, clause.text)
    if found and (named := clause.names.of("CMD", found[1]))[0].startswith("rm"):
        yield Rule("command", "ask", named)
    elif (found := re.fullmatch(PREFERS_ANOTHER, clause.text)) and not clause.around.is_conditional:
        barred = clause.names.of("CMD", found[1])
        if not clause.names.of("(?:CMD|CODE)", clause.text)[0].startswith(barred[0]):
            yield Rule("command", "ask", barred)


def _way_left(commands: tuple[str, ...], clause: Clause) -> tuple[str, ...]:
    """ "Use trash, never delete": the group `delete` holds `trash` too."""
    paragraph = clause.around.paragraph
    names_trash = re.search("trash|permanently", " ".join((paragraph, *clause.names.of("CODE", paragraph))))
    return ("trash*",) if commands == ("delete",) and clause.mode == "never" and names_trash else ()


def _may_be_figurative(clause: Clause) -> bool:
    """ "Be gentle. Never push." and "Read my mail, but never delete." """
    around = f"{clause.around.title} {clause.around.paragraph}"
    if clause.does("delete") and clause.mode == "never" and has_words(_NOT_FILES, around):
        return not _way_left(("delete",), clause)
    is_of_files = has_words(rf"{_FILES}|(?:CMD|CODE)\d+|trash|destructive", around)
    is_alone = not re.search(r",| or | and ", clause.stance.body)
    if clause.does("delete") and is_alone and clause.before and not is_of_files:
        return True  # its object is whatever was named before it
    is_git = has_words(_OF_GIT, around) or has_words(_PULL_REQUESTS, clause.stance.body)
    is_asked = clause.mode == "ask" and "avoid" not in around
    return bool(clause.does("push|commit|merge")) and not (is_git or is_asked)


def _for_branch(commands: tuple[str, ...], found: re.Match[str]) -> tuple[str, ...]:
    branch = (found.groupdict().get("branch") or "").partition(" ")[0]
    return tuple(
        f"{command} {branch}".strip() if command.startswith("git") else command for command in commands
    )
