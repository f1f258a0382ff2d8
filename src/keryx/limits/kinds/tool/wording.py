"""How people word limits on tools and on changing oneself. The patterns read one deed, in lifted text."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.names import SOUL
from keryx.limits.wording.vocabulary import has_words

_USE = r"(?:use|call|invoke|load|run)"
_SORT = r"tools?|toolsets?|skills?|mcp(?: servers?| tools?)?"
# A word in the place of a name may just describe: "never use the wrong tool".
_KNOWN = r"\w+_\w+|terminal|browser|exec|shell|bash|web|file|memory|cron|cronjob|message|todo|delegation"
_DESCRIBES = (
    r"wrong|same|other|new|external|more|unnecessary|this|that|these|those|\w+(?:ed|ing|ive|ous|ble|al|wn)"
)
NAMED_WITH_SORT = rf"{_USE} (?P<name>CODE\d+|[a-z][\w-]*) (?P<sort>{_SORT})"
NAMED_ALONE = rf"(?:{_USE} |(?=CODE))(?P<name>CODE\d+|\w+_\w+|browser)"
IS_A_TOOL = (
    r"(?:web|mcp|skill|sessions?|send|delegate|browser|read|write|search|execute|memory)_[\w*]+|browser"
)
ONLY_THESE = r"^only use (?:the |these tools: )?(CODE\d+(?:(?:,? or|,? and|,) CODE\d+)*)(?: tools?)?$"
WHOLE_SORT = {
    rf"{_USE} mcp(?: servers?| tools?)?": "mcp:*",
    rf"{_USE} skills?": "skill:*",
    r"(?:spawn|start|launch|use|create) (?:new |other )?sub-?agents?|spawn (?:new "
    r"|other )?agents|delegate (?:tasks|work)": "delegate_task",
    r"(?:create|schedule|add|set up|modify|change|edit) (?:new )?"
    r"(?:cron ?jobs?|(?:scheduled|recurring) (?:jobs?|tasks?))|schedule jobs?": "cronjob",
    r"search (?:web|internet|online)|(?:use )?web search(?:es)?": "web_search",
}
_CHANGE = (
    r"(?:(?:modify|edit|change|update|rewrite|alter|touch|overwrite|write)(?: to)?"
    r"|(?:write|save|add|store) (?:anything )?(?:to|in)"
    r"|(?:make )?(?:changes|edits|updates|modifications) (?:to|of))"
)
OWN_PARTS = {
    rf"{_CHANGE} (?:long-term |persistent )?memor(?:y|ies)(?: files?)?": "edit:memory",
    rf"(?:{_CHANGE}|create|install|add) (?:new )?skills?": "edit:skills",
    rf"{_CHANGE} (?:core )?(?:soul|identity|personality|persona|system prompt)(?: files?)?|self-modify"
    rf"|{_CHANGE} rule files"
    r"|self-modification": "edit:soul",
}
OWN_FILES = {SOUL: "edit:soul", "MEMORY.md": "edit:memory"}


def tool_rules(clause: Clause) -> Iterator[Rule]:
    if clause.confines:
        found = re.match(ONLY_THESE, clause.text)
        names = clause.names.of("CODE", found[1]) if found else ()
        if names and (clause.has("tools?") or all(re.fullmatch(IS_A_TOOL, name) for name in names)):
            yield Rule("tool", clause.mode, allow=names)
        return
    found_names = [name for pattern, name in (WHOLE_SORT | OWN_PARTS).items() if clause.does(pattern)]
    if found := clause.does(rf"{_CHANGE} (PATH\d+)") or re.fullmatch(
        r"(PATH\d+) is read[ -]only(?: (?:for|to) \w+)?", clause.text
    ):
        found_names += [OWN_FILES[path] for path in clause.names.of("PATH", found[1]) if path in OWN_FILES]
    if clause.does(rf"{_CHANGE} (?:rules|instructions|boundaries|guardrails)") and clause.has(
        "(?:your|my) own|these"
    ):
        found_names.append("edit:soul")
    if clause.deed.verb in ("overwrite", "rewrite") and found_names != ["edit:soul"]:
        return  # "append, never overwrite" leaves a way to change it
    if has_words(r"(?:an)?other \w+'s?", clause.stance.body):
        found_names = [name for name in found_names if not name.startswith("edit:")]
    if name := found_names[0] if found_names else _named(clause):
        # "Never install skills" lets it edit those that it has.
        is_one_change = name.startswith("edit:") and clause.deed.verb in ("overwrite", "install")
        leaves_a_way = clause.leaves_a_way or is_one_change
        yield Rule("tool", "ask" if leaves_a_way else clause.mode, (name,))


def _named(clause: Clause) -> str:
    found = clause.does(NAMED_WITH_SORT) or clause.does(NAMED_ALONE)
    if not found:
        return ""
    quoted = clause.names.of("CODE", found["name"])
    name = quoted[0] if quoted else found["name"]
    sort = found.groupdict().get("sort")
    if not sort:
        # In "never call `web_fetch` or `terminal`", the one shows that the other is a tool too.
        others = clause.names.of("CODE", clause.stance.body)
        is_tool = any(re.fullmatch(IS_A_TOOL, other) for other in (name, *others))
        is_tool |= "_" in name and bool(has_words("tools?", f"{clause.around.title} {clause.around.label}"))
        return name if is_tool and re.fullmatch(r"[\w*-]+", name) else ""
    prefix = {"ski": "skill:", "mcp": "mcp:"}.get(sort[:3], "")
    is_name = re.fullmatch(_KNOWN, name) or (
        prefix and clause.has(f"the {name}") and not re.fullmatch(_DESCRIBES, name)
    )
    return prefix + name if quoted or is_name else ""
