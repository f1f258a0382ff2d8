"""A chat message as the model gets it: with its files saved, and with who said it in reply to what."""

from functools import partial
from pathlib import Path

from keryx.agent.feature import Context
from keryx.core.codec import well_formed
from keryx.core.errors import KeryxError, describe
from keryx.core.messages import Image, Message, Text
from keryx.core.notice import Notice
from keryx.frontends.gateway.voice import ChatVoice
from keryx.frontends.received import image_to_show, safe_name
from keryx.home.files import make_private_folder, read_text, write_atomic
from keryx.messaging.channel import Attachment, Channel, Incoming, Sound, patiently
from keryx.runtime.conversation import Conversation

FILE_BYTES = 20_000_000  # all that Telegram hands to a bot


class ReceivedFiles:
    """Saves the files of one message, and sorts out what the model is to be given."""

    def __init__(self, incoming: Incoming, channel: Channel, context: Context) -> None:
        self._incoming, self._channel, self._context = incoming, channel, context
        self.images: list[Image] = []
        self.audio: list[tuple[Sound, Path]] = []
        self.pastes: list[str] = []
        self.notes: list[str] = []

    async def receive(self) -> None:
        own = self._incoming.attachments
        for number, attachment in enumerate(own + self._incoming.quoted_files):
            await self._receive(attachment, number, is_quoted=number >= len(own))

    async def _receive(self, attachment: Attachment, number: int, is_quoted: bool) -> None:
        incoming, notify = self._incoming, self._context.frontend.notify
        folder = self._context.home.data_dir / "received" / "_".join(filter(None, incoming.address))
        name = safe_name(attachment.name)
        path = folder / f"{incoming.id}-{number}-{name}"
        try:
            data = await _fetch(attachment, self._channel)
            make_private_folder(folder)
            write_atomic(path, data, 0o600)
        except (KeryxError, OSError) as error:
            self.notes.append(f"{name} was not received. {describe(error)}")
            notify(Notice(self.notes[-1]))
            return
        if is_quoted:
            self.notes.append(f"In reply to a message with the file {attachment.name!r}, saved as {path}")
        else:
            self.notes.append(f"Attached file, saved as {path}")
            if attachment.sound:
                self.audio.append((attachment.sound, path))
            elif attachment.is_paste and len(data) <= self._context.output_limit:
                self.pastes.append(read_text(path, notify))
        if image := image_to_show(data, name, notify):
            self.images.append(image)


async def as_message(
    incoming: Incoming, channel: Channel, conversation: Conversation, voice: ChatVoice
) -> Message:
    notes = []
    if not incoming.private:
        notes.append(f"Sent in a group by {incoming.sender.name!r}.")
    if incoming.quoted:
        notes.append(f"In reply to: {incoming.quoted}")
    files = ReceivedFiles(incoming, channel, conversation.context)
    await files.receive()
    text = incoming.text
    if files.audio:
        text, heard = await voice.hear(conversation, incoming, files.audio)
        notes += heard
    text = "\n".join(filter(None, [text, *files.pastes]))
    message = conversation.message(text or "(no text)", files.images)
    added = [Text(well_formed(f"[{note}]"), added=True) for note in notes + files.notes]
    return Message("user", (*message.parts, *added))


async def _fetch(attachment: Attachment, channel: Channel) -> bytes:
    if attachment.size > FILE_BYTES:
        raise KeryxError(f"It is over {FILE_BYTES // 1_000_000} MB.")
    return await patiently(partial(channel.download, attachment))
