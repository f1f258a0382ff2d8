"""What one line of the owner's does: a command, a shell command or a turn."""

import asyncio
import base64
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext

from msgspec.structs import replace

from keryx.agent.feature import Frontend, Options
from keryx.core.codec import to_bytes
from keryx.core.errors import KeryxError
from keryx.core.events import TurnEnded
from keryx.core.messages import Image, Message, Text
from keryx.core.notice import Notice, ignore
from keryx.frontends.slash import reply as steps
from keryx.frontends.slash.command import CommandContext, SlashCommand, Standing
from keryx.frontends.slash.skills import skill_commands
from keryx.frontends.slash.table import find_command, run_command, split_command
from keryx.frontends.terminal.display import Display
from keryx.frontends.terminal.input import Input
from keryx.frontends.terminal.questions import TerminalQuestions
from keryx.frontends.terminal.side_work import SideWork
from keryx.runtime.conversation import Conversation
from keryx.runtime.runtime import Runtime
from keryx.sessions.store import SessionInfo
from keryx.text.display import bounded

PASTE_CHECKED = 20_000  # characters that are searched for a reference, only to say that it stays text


class LineHandler:
    """Holds the chat's conversation, and does what a line asks. When a line is due is not its concern."""

    def __init__(
        self, runtime: Runtime, options: Options, resume: SessionInfo | None, wake: Callable[[str], None]
    ) -> None:
        self.queued: list[str] = []  # lines that wait for the turn to end
        self.attached: list[Text | Image] = []  # go with the next message
        self.is_in_turn = False
        self._runtime, self._flags = runtime, options
        self._chat = CommandContext(
            runtime, "terminal", Standing.OWNER, self._notice, lambda: self.conversation
        )
        self.input = Input(self._chat)
        self.display = Display(self.input, lambda: self.conversation, lambda: self.side.running, self.queued)
        self.side: SideWork = SideWork(runtime, self.display)
        self._questions = TerminalQuestions(self.input, self.display, self._rings, self._is_command)
        self._frontend = Frontend(self._notice)
        if self.input.has_keyboard:
            self._frontend = Frontend(self._notice, self._questions.approve, self._questions.ask, wake=wake)
        self.conversation: Conversation = self._opened(options, resume)

    async def handle(self, line: str) -> None:
        line = self._unaliased(line)
        name, argument = split_command(line)
        if self._is_shell(line):
            await self._shell(line.lstrip()[1:])
        elif command := find_command(self._chat, name):
            await self._run(command, argument)
        elif quick := self.conversation.context.config.settings.quick_commands.get(name):
            if not quick.command:
                raise KeryxError(f"quick_commands.{name} needs a `command`, or a `target` that is no alias.")
            if argument:
                self._notice(Notice(f"/{name} takes no words after it, so they were not used."))
            await self.side.shell(quick.command, self.conversation.context.cwd)
        elif name and name not in skill_commands(self._chat):
            raise KeryxError(f"There is no /{name}, so nothing was sent. See /help; ↑ brings your text back.")
        else:
            await self._send(line)

    async def handle_meanwhile(self, line: str) -> None:
        """A line that is sent while another is being handled."""
        name, argument = split_command(self._unaliased(line))
        command = find_command(self._chat, name)
        mode = self.conversation.context.config.settings.display.busy_input_mode
        if command and command.runs_at_once:
            if not command.sends_argument:
                self.display.echo(line)
            await self._run(command, argument)
        elif mode == "queue" or any(map(self._is_more_than_words, [*self.queued, line])):
            self.queued.append(line)  # words after a waiting /new are meant for the new conversation
        else:
            await self._steer(line, interrupt=mode == "interrupt")

    async def turn(self, message: Message) -> TurnEnded:
        display, started = self.display, time.monotonic()
        display.say("")
        display.screen.begin("working")
        self.is_in_turn = True
        try:
            async with aclosing(self.conversation.turn(message)) as events:
                async for event in events:
                    display.event(event)
        finally:
            self.is_in_turn = False
            display.screen.flush()
        settings = self.conversation.context.config.settings.display
        if settings.bell_on_complete and time.monotonic() - started >= settings.bell_after:
            display.ring()
        assert isinstance(event, TurnEnded)
        return event

    def _notice(self, notice: Notice) -> None:
        self.display.notice(notice)

    def _rings(self) -> bool:
        return self.conversation.context.config.settings.display.bell_on_prompt

    def _is_command(self, line: str) -> bool:
        try:
            return find_command(self._chat, split_command(line)[0]) is not None
        except KeryxError:
            return False

    def _is_shell(self, line: str) -> bool:
        return line.lstrip().startswith("!") and self.input.pastes.typed_part(line).lstrip().startswith("!")

    def _is_more_than_words(self, line: str) -> bool:
        return self._is_shell(line) or bool(split_command(line)[0])

    def _unaliased(self, line: str) -> str:
        name, argument = split_command(line)
        quick = self.conversation.context.config.settings.quick_commands.get(name)
        if quick and self._is_command(line):
            self.conversation.context.notify(
                Notice(f"/{name} is built in, so quick_commands.{name} is not used.")
            )
        elif quick and quick.target and quick.type != "exec":
            return f"/{quick.target.strip().removeprefix('/')} {argument}".rstrip()
        return line

    async def _shell(self, typed: str) -> None:
        command, context = typed.removeprefix("!").strip(), self.conversation.context
        if not command:
            raise KeryxError("Put a command after the `!`.")
        output, code = await self.side.shell(command, context.cwd)
        if not typed.startswith("!"):
            mask = context.guard.masked
            told = f"[The user ran `{mask(command)}`, with exit code {code}]\n"
            self.attached.append(Text(told + bounded(mask(output), context.output_limit), added=True))
            self.display.say("The model gets that with your next message (not with !!).", dim=True)

    async def _run(self, command: SlashCommand, argument: str) -> None:
        async with self._blocking() if command.may_block and argument else nullcontext():
            reply = await run_command(self._chat, command, argument)
        if isinstance(reply.then, steps.Pick):  # the reply is what the question is about
            self.display.reply(reply)
            await self._take(reply.then)
            return
        if reply.then:
            await self._take(reply.then)
        self.display.reply(reply)  # only now, since the step may fail

    async def _take(self, step: steps.Step) -> None:
        match step:
            case steps.Submit(message):
                await self._send(message)
            case steps.Meanwhile(text, "queue"):
                self.queued.append(text)
            case steps.Meanwhile(text, "steer"):
                await self._steer(text, interrupt=False)
            case steps.Meanwhile(text, "background"):
                await self._start_beside(text)
            case steps.Open(resume):
                await self._open(resume)
            case steps.Reopen():
                await self._open(self.conversation.session.info)
            case steps.Pick(question, options):
                if line := await self._questions.pick(question, options):
                    await self.handle(line)
            case steps.Attach(image):
                self.attached.append(image)
            case steps.Leave():
                self.input.leave()
            case _:
                self._take_on_screen(step)

    def _take_on_screen(self, step: steps.Step) -> None:
        match step:
            case steps.Unfold("output", back):
                self.display.open_output(back)
            case steps.Unfold("reasoning"):
                self.display.open_reasoning()
            case steps.Unfold("work"):
                self.display.list_work()
            case steps.ShowReasoning(is_shown):
                self.display.screen.shows_reasoning = is_shown
            case steps.Compose(text):
                self.input.put_back([text])
                self.input.edit()
            case steps.CopyText(text):
                self.input.scrollback.signal(f"\x1b]52;c;{base64.b64encode(to_bytes(text)).decode()}\x07")

    async def _send(self, message: str | Message) -> None:
        if isinstance(message, str):
            self.queued.insert(0, message)  # so that it is given back if a reference fails
            message = await self._message(self.conversation, message, self.attached)
            del self.queued[0]
            self.attached = []
        ending = await self.turn(message)
        if ending.reason == "failed":
            is_too_long = self.conversation.session.tokens > self.conversation.context.provider.model.window
            remedy = "/undo takes your message back" if is_too_long else "/retry sends your message again"
            raise KeryxError(f"{ending.cause.rstrip('.')}. {remedy}.")

    async def _steer(self, text: str, interrupt: bool) -> None:
        message = await self._message(self.conversation, text) if self.is_in_turn else None
        if message and self.is_in_turn:  # it may have ended while a reference was read
            self.conversation.steering.send(message, interrupt)
        else:
            self.queued.append(text)

    async def _start_beside(self, prompt: str) -> None:
        conversation = self.side.open_beside(self.conversation, prompt, self._questions.approve)
        try:
            self.side.start(conversation, await self._message(conversation, prompt))
        except BaseException:
            await conversation.close()
            raise

    async def _message(
        self, conversation: Conversation, text: str, attached: Sequence[Text | Image] = ()
    ) -> Message:
        parts = [*attached, *(await self._referenced(conversation, text) if "@" in text else ())]
        return Message("user", (*conversation.message(text).parts, *parts))

    async def _referenced(self, conversation: Conversation, text: str) -> list[Text | Image]:
        from keryx.frontends.references import read_references, references_in

        cwd, typed = conversation.context.cwd, self.input.pastes.typed_part(text)
        references = references_in(typed, cwd, self._notice)
        everywhere = references_in(text[:PASTE_CHECKED], cwd, ignore)
        if pasted := [found for found in everywhere if found not in references]:
            self._notice(Notice(f"{pasted[0].written} came with a paste, so it is sent as text."))
        return await read_references(conversation, references, lambda told: self.display.say(told, dim=True))

    async def _open(self, resume: SessionInfo | None) -> None:
        """A new one has the model now in use. If opening fails, this conversation goes on."""
        earlier = self.conversation
        options = earlier.context.options
        if resume and resume.parent_session_id != earlier.session.info.id:  # a branch goes on as things are
            options = replace(self._flags, yolo=options.yolo)
        async with self._blocking():
            self.conversation = self._opened(options, resume)
        self.display.opened()
        await earlier.close()

    def _opened(self, options: Options, resume: SessionInfo | None) -> Conversation:
        if resume:
            from keryx.runtime.resuming import resumed_options

            options = resumed_options(self._runtime.home, options, resume, self._notice)
        return self._runtime.open(options, self._frontend, resume)

    @asynccontextmanager
    async def _blocking(self) -> AsyncIterator[None]:
        """An embedded model may have to be downloaded."""
        try:
            async with self.input.lent():
                yield
        except KeyboardInterrupt:
            raise asyncio.CancelledError from None
