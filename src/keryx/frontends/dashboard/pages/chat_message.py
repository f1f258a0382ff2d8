"""What a page sends, as the model gets it."""

import os
from collections.abc import Sequence

from msgspec import Struct

from keryx.core.errors import KeryxError
from keryx.core.messages import Image, Message, Text
from keryx.core.notice import Notice, Notify
from keryx.frontends.received import image_to_show, safe_name
from keryx.frontends.references import read_references, references_in
from keryx.home.files import make_private_folder, write_atomic
from keryx.runtime.conversation import Conversation


class PageFile(Struct, frozen=True):
    """An attachment. Its bytes come as base64."""

    name: str
    data: bytes


async def message_from(
    conversation: Conversation, text: str, files: Sequence[PageFile], notify: Notify, pasted: str = ""
) -> Message:
    """An `@path` attaches that file, unless it came with a paste: then the user may not have seen it."""
    if not text.strip() and not files:
        raise KeryxError("There is nothing to send.")
    references = []
    for reference in references_in(text, conversation.context.cwd, notify):
        if reference.written in pasted:
            notify(Notice(f"{reference.written} came with a paste, so it is sent as text."))
        else:
            references.append(reference)
    parts = await read_references(conversation, references, lambda _: None)
    parts += [_received(conversation, file, notify) for file in files]
    return Message("user", (*conversation.message(text or "(no text)").parts, *parts))


def _received(conversation: Conversation, file: PageFile, notify: Notify) -> Text | Image:
    """A picture is shown to the model. Any other file is saved for its tools to read."""
    if image := image_to_show(file.data, file.name, notify):
        return image
    folder = conversation.context.home.data_dir / "received" / f"dashboard_{conversation.session.info.id}"
    path = folder / f"{os.urandom(3).hex()}-{safe_name(file.name)}"
    make_private_folder(folder)
    write_atomic(path, file.data, 0o600)
    return Text(f"[Attached file, saved as {path}]", added=True)
