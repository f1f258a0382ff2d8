"""Finding and masking secrets in text: known values, and the shapes of well-known keys."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from keryx.core.errors import KeryxError

_SHAPES = (
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"gh[pousr]_\w{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"(?:hf|gsk|npm)_[A-Za-z0-9]{30,}",
    r"(?:xai|nvapi|pypi)-[\w-]{40,}",
    r"xox[abprs]-[\w-]{10,}",
    r"A[KS]IA[0-9A-Z]{16}",
    r"AIza[\w-]{35}",
    r"\d{8,10}:AA[\w-]{33}",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----"
_PLACEHOLDER = r"\[secret:[0-9a-f]{8}\]"
MIN_LENGTH = 8  # a shorter value is more likely an ordinary word


@cache
def key_shapes() -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9_-])(?:{'|'.join(_SHAPES)})|{_PRIVATE_KEY}", re.ASCII)


def is_secret_name(name: str) -> bool:
    """Whether a variable, header or config key of this name holds a secret."""
    return bool(re.search(r"(?i)key|token|secret|passw|credential|authorization|cookie", name))


def _placeholder(secret: str) -> str:
    import hashlib

    return f"[secret:{hashlib.sha256(secret.encode()).hexdigest()[:8]}]"


class Masker:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = sorted({value for value in values if len(value) >= MIN_LENGTH}, key=len, reverse=True)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(re.escape, self.values), key_shapes().pattern]), re.ASCII)

    def mask(self, text: str) -> str:
        return self._pattern.sub(lambda found: _placeholder(found[0]), text)

    def restore(self, text: str, original: str) -> str:
        """Put back the secrets of `original`, so that editing a masked file does not corrupt it."""
        if "[secret:" not in text:
            return text
        known = {_placeholder(found[0]): found[0] for found in self._pattern.finditer(original)}

        def secret_for(found: re.Match[str]) -> str:
            if found[0] not in known and found[0] not in original:
                raise KeryxError(f"{found[0]} stands for a secret that is not in this file. Leave it out.")
            return known.get(found[0], found[0])

        return re.sub(_PLACEHOLDER, secret_for, text)


class StreamMasker:
    """Masks a stream by holding back the last word, which may be the start of a secret."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._held = ""

    def feed(self, piece: str) -> str:
        text = self._held + piece
        cut = len(text.rstrip("".join(map(chr, range(33, 127)))))
        self._held = text[cut:]
        return self._masker.mask(text[:cut])

    def flush(self) -> str:
        text, self._held = self._held, ""
        return self._masker.mask(text)
