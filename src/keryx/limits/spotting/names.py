"""Programs, flags and tools that a sentence names and forbids, or wants consent for."""

import re
from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.spotting.evidence import ALONE, SOME
from keryx.limits.spotting.scopes import Span
from keryx.limits.wording.vocabulary import has_words, mentions

_PROGRAMS = "npm|pip|apt|apt-get|brew|yarn|pnpm|npx|git|kubectl"
_PROGRAM = rf"(?:CMD\d+|(?:{_PROGRAMS})(?=$|,| or ))"
_RUNS = r"(?:run|use|execute|running|using|(?:any )?commands? (?:containing|with|using|involving|that uses?))"
_CALLS = r"(?:call|use|invoke|load|run|calling|using|invoking)"
_CODES = r"CODE\d+(?:,? (?:or |and )?CODE\d+)*"
_LISTED_PROGRAMS = rf"(?:{_RUNS} {_PROGRAM}|CMD\d+)(?:,? (?:or |and )?{_PROGRAM})*"
_LISTED_TOOLS = rf"{_CALLS} {SOME}\(?{_CODES}\b(?! as )|^{_CODES}{ALONE}"
_DISABLED = (
    rf"(?:the |built-in |native )*{_CODES}(?: tools?)?(?: is| are)? "
    r"(?:disabled|forbidden|banned|off[ -]limits)$"
)
_TOOL = r"[a-z]+(?:_+[a-z*]+)+|cronjob|todo"
# Barred for one purpose, these are not worth a question each time.
_DAILY = ("read_file", "write_file", "search_files")
_A_COMMAND = (
    r"(?!(?:as|import|from|export|new|async|def|class|type|return|use) )[a-z][\w-]*(?: -*[a-z][\w-]*)+"
)
_PASSES_A_FLAG = r"(?:use|pass|add|set|run with) (?:the )?"
_LONG_FLAG = r"--[a-z]+(?:-[a-z]+)+"  # one word, such as --force, means something else to each program


def name_rules(span: Span) -> Iterator[Rule]:
    if span.force == "states":
        yield from _stated(span)
        return
    is_ordered = span.clause.endswith(" and ask")  # "run `status` and ask" wants it run
    if is_ordered or span.holds_at_times or not span.is_about_whether:
        return
    if programs := tuple(dict.fromkeys(_programs(span))):
        yield Rule("command", "ask", programs)
    if tools := tuple(tool for tool in _tools(span) if tool not in _DAILY):
        yield Rule("tool", "ask", tools)


def _programs(span: Span) -> Iterator[str]:
    names = span.around.names
    is_named = mentions(f"CMD {_PROGRAMS.replace('|', ' ')}", span.text)
    if is_named and (found := span.lists(_LISTED_PROGRAMS)):
        yield from names.of("CMD", found[0])
        yield from re.findall(rf"\b(?:{_PROGRAMS})\b", found[0])
    if "CODE" in span.text and (found := span.lists(rf"{_RUNS} {SOME}{_CODES}")):
        yield from (code for code in names.of("CODE", found[0]) if re.fullmatch(_A_COMMAND, code))
    if "--" in span.text and (found := span.lists(rf"(?:{_PASSES_A_FLAG})?({_LONG_FLAG})")):
        yield f"* {found[1]}"


def _tools(span: Span) -> tuple[str, ...]:
    if "_" in span.text and (found := span.lists(rf"{_CALLS} (?:the )?({_TOOL})")):
        return (found[1],)
    found = span.lists(_LISTED_TOOLS) if "CODE" in span.text else None
    if not found:
        return ()
    tools = span.around.names.of("CODE", found[0])
    if has_words("tools?|skills?|mcp", span.text[: found.end() + len(" skills")]):
        return tools if _all_are(r"[\w*-]+", tools) else ()
    is_called = has_words(_CALLS, span.sentence)  # else it may be the name of a field
    return tools if is_called and _all_are(_TOOL, tools) else ()


def _stated(span: Span) -> Iterator[Rule]:
    if "CODE" not in span.text:
        return
    names = span.around.names
    if re.match(r"(?:allowed|permitted) tool(?:set)?s: CODE\d+", span.text):
        yield Rule("tool", "ask", allow=names.of("CODE", span.text))
    found = span.lists(_DISABLED)
    if found and _all_are(_TOOL, tools := names.of("CODE", found[0])):
        yield Rule("tool", "ask", tools)


def _all_are(pattern: str, names: tuple[str, ...]) -> bool:
    return all(re.fullmatch(pattern, name) for name in names)
