"""The cronjob tool. Its work is in runtime/scheduling.py, which loads only when it is called."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from keryx.core.tool import Tool
from keryx.runtime.context import Feature
from keryx.tools.cronjob import Cronjob

if TYPE_CHECKING:
    from keryx.channels.address import Address
    from keryx.tools.cronjob import Scheduler


class ScheduleFeature(Feature):
    origin: "Address | None" = None  # the chat, where the front end is one

    def tools(self) -> Sequence[Tool[Any]]:
        options = self.context.options
        if options.platform == "cron" or options.depth:  # unwatched work must not multiply
            return []
        return [Cronjob(self._scheduler)]

    def _scheduler(self) -> "Scheduler":
        from keryx.runtime.scheduling import Scheduling

        return Scheduling(self.context, self.origin)
