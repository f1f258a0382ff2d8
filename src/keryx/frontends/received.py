"""A file that came with a message, in a chat or on the dashboard."""

import re
import unicodedata

from keryx.core.messages import Image
from keryx.core.notice import Notice, Notify
from keryx.home.images import image_from

IMAGE_BYTES = 3_750_000  # 5 MB as base64. A vendor that refuses an image refuses every later turn too.


def image_to_show(data: bytes, name: str, notify: Notify) -> Image | None:
    if len(data) <= IMAGE_BYTES:
        return image_from(data)
    if image_from(data[:16]):
        notify(Notice(f"{name} is saved, but too large to show to the model."))
    return None


def safe_name(name: str) -> str:
    """Marks stay: in Hindi or Thai they are the vowels. 50 characters fit any file system's 255 bytes."""
    kept = (c if c in ".-" or unicodedata.category(c)[0] in "LMN" else "_" for c in name)
    return re.sub("_+", "_", "".join(kept))[-50:]
