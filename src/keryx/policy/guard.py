"""The one gate that every tool call passes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from keryx.core.effects import Approval, Approver, Effect, Execute, NeedsConsent, Write
from keryx.core.errors import KeryxError
from keryx.core.notice import Notify
from keryx.core.secrets import Masker
from keryx.home.config import Config
from keryx.home.files import real_path
from keryx.home.paths import Home
from keryx.policy.launch import Launch, child_environment


class Refused(KeryxError):
    """The policy or the user said no. The message tells the model why."""


class Guard:
    def __init__(
        self,
        home: Home,
        config: Config,
        cwd: Path,
        *,
        approve: Approver | None,
        notify: Notify,
        yolo: bool = False,
        session_id: str | None = None,
        secrets: Iterable[str] = (),
    ) -> None:
        self.masker = Masker([*config.secrets(), *secrets])
        self._home = home
        self._config = config
        self._approve = approve
        self._yolo = yolo

    async def permit(self, tool: str, effects: Sequence[Effect]) -> None:
        """Return if the call may run, asking the user where needed. Otherwise raise Refused."""
        protected = (self._home.soul, self._home.config, self._home.env)
        for effect in effects:
            if isinstance(effect, Write) and real_path(effect.path) in map(real_path, protected):
                effect = NeedsConsent(f"It changes {effect.path}.", effect.diff)
            if isinstance(effect, NeedsConsent) and not self._yolo:
                if self._approve is None:
                    raise Refused(f"{effect.reason} That needs approval, and nobody is here to give it.")
                if await self._approve(Approval(tool, effect.reason, effect.detail, ("once", "no"))) == "no":
                    raise Refused(f"{effect.reason} The user said no.")

    def allows(self, effect: Effect) -> bool:
        """Whether this needs no question: for what a running tool comes upon, such as a search hit."""
        return True

    @cached_property
    def scratch(self) -> Path:
        import tempfile

        return real_path(Path(tempfile.mkdtemp(prefix="keryx-")))

    def launch(self, command: Execute) -> Launch:
        return Launch([], child_environment(self._config, self.masker))

    def explain_block(self, command: Execute, output: str, exit_code: int | None) -> str:
        return ""

    def close(self) -> None:
        if scratch := self.__dict__.pop("scratch", None):
            import shutil

            shutil.rmtree(scratch, ignore_errors=True)
