"""/doctor."""

from typing import TYPE_CHECKING

from keryx.chat.commands.command import Command

if TYPE_CHECKING:
    from keryx.chat.app import Chat


async def _doctor(chat: "Chat", _: str) -> None:
    from keryx.chat.views.doctor import show_findings, summary
    from keryx.doctor.home_check import Examination

    context = chat.conversation.context
    examination = Examination(context.home, context.config, context.provider.model.window)
    findings = examination.heard(examination.everything(context.cwd))
    show_findings(chat.console, findings)
    chat.console.print(summary(findings))


COMMANDS = [Command("doctor", "Check the soul and the home, sentence by sentence", _doctor)]
