from keryx.chat.commands.command import Command

COMMANDS: list[Command] = []
