"""From a conversation's tools to those that a small model is offered."""

from collections.abc import Callable, Sequence
from typing import Any

from keryx.agent.feature import Context
from keryx.core.notice import Notice
from keryx.core.tool import Tool
from keryx.providers.small_model.steps import REPLY
from keryx.skills.library import BUILT_IN, Library
from keryx.small_model.commands import CopyFile, DeleteFile, MoveFile, RunCommand
from keryx.small_model.files import AppendText, EditText, FindText, ListFiles, ReadText, RemoveLine, WriteText
from keryx.small_model.knowledge import (
    FollowSkill,
    Forget,
    ReadPage,
    Remember,
    SearchChats,
    SearchWeb,
    UpdateFact,
)
from keryx.small_model.reminders import CancelReminder, ListReminders, SetReminder
from keryx.small_model.simple_tool import SimpleTool

MOST_SKILLS = 12
SIMPLE_TOOLS: tuple[type[SimpleTool[Any]], ...] = (
    *(ReadText, ListFiles, FindText, WriteText, AppendText, RemoveLine, EditText),
    *(MoveFile, CopyFile, DeleteFile, RunCommand),
    *(
        Remember,
        UpdateFact,
        Forget,
        SearchChats,
        SetReminder,
        ListReminders,
        CancelReminder,
        SearchWeb,
        ReadPage,
    ),
)
# Beyond a small model, and each tool that it is offered makes its choice among the rest worse.
_LEFT_OUT = {"process", "todo", "clarify", "delegate_task", "skill_view", "skills_list", "skill_manage"}
_TOOLSETS_LEFT_OUT = {"browser"}


def simple_tools(
    tools: Sequence[Tool[Any]], context: Context, library: Callable[[], Library] | None = None
) -> list[Tool[Any]]:
    """A tool that has no simple form, such as a program's own or an MCP server's, is offered as it is."""
    usual = {tool.name: tool for tool in tools}
    offered: list[Tool[Any]] = [
        kind(usual[kind.behind], context) for kind in SIMPLE_TOOLS if kind.behind in usual
    ]
    replaced = _LEFT_OUT | {kind.behind for kind in SIMPLE_TOOLS}
    offered += [
        tool for tool in tools if tool.name not in replaced and tool.toolset not in _TOOLSETS_LEFT_OUT
    ]
    if library and FollowSkill.behind in usual:
        offered += _skill_tools(usual, {REPLY.name, *(tool.name for tool in offered)}, context, library())
    return offered


def _skill_tools(
    usual: dict[str, Tool[Any]], taken: set[str], context: Context, library: Library
) -> list[Tool[Any]]:
    """Keryx's built-in skills are written for large models. Of the user's, the latest changed come first."""
    present = {name for tool in usual.values() for name in (tool.name, tool.toolset)}
    own = [
        skill for skill in library.skills if skill.category != BUILT_IN and skill.header.is_offered(present)
    ]
    free = [skill for skill in own if skill.name not in taken]
    chosen = sorted(free, key=lambda skill: -skill.path.stat().st_mtime)[:MOST_SKILLS]
    if len(chosen) < len(own):
        message = (
            f"a small model is offered {len(chosen)} of your {len(own):,} skills, those changed last."
            " /NAME or `-s NAME` loads any other."
        )
        context.notify(Notice(message, context.home.skills, once=True))
    return [FollowSkill(usual[FollowSkill.behind], context, skill) for skill in free if skill in chosen]
