from typing import TYPE_CHECKING

from keryx.chat.commands.command import Command

if TYPE_CHECKING:
    from keryx.chat.app import Chat

COMMANDS: list[Command] = []


def skill_commands(chat: "Chat") -> dict[str, str]:
    """Each skill's slash name, without the slash, and its description."""
    return {}
