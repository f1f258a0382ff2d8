"""The post of `keryx send`. The limits hold for its files, and posts that were kept go out first."""

from pathlib import Path

from keryx.config.loading import Config
from keryx.core.errors import KeryxError
from keryx.core.notice import Notice, Notify
from keryx.home.paths import Home
from keryx.limits.guard import Guard
from keryx.messaging.address import Address
from keryx.messaging.delivery import deliver, deliver_kept
from keryx.messaging.tool import with_files


async def send_post(home: Home, config: Config, address: Address, message: str, notify: Notify) -> list[str]:
    """Returns the names of the attached files."""
    guard = Guard(home, config, Path.cwd(), approve=None, notify=notify)
    try:
        text, uploads, problems = await with_files(message, Path.cwd(), guard)
    finally:
        guard.close()
    if problems:
        raise KeryxError(" ".join([*problems, "Nothing was sent."]))
    if guard.masker.mask_markdown(message) != message:
        notify(Notice("The message holds a key, which is sent masked."))
    await deliver_kept(config, notify)
    if left_out := await deliver(config, address, "`keryx send`", text, uploads):
        raise KeryxError(" ".join([*left_out, "The rest was sent."]))
    return [upload.name for upload in uploads]
