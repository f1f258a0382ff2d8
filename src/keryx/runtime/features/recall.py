"""Earlier conversations, behind the session_search tool."""

from collections.abc import Sequence
from typing import Any

from keryx.core.tool import Tool
from keryx.home.zone import user_zone
from keryx.runtime.context import Feature
from keryx.store.sessions import Store
from keryx.tools.session_search import SessionSearch


class RecallFeature(Feature):
    _store: Store | None = None

    def tools(self) -> Sequence[Tool[Any]]:
        context = self.context
        # Its own connection: a long search must not hold up the saving of other chats in this process.
        self._store = Store(context.home.state_db)
        return [
            SessionSearch(
                context.home,
                self._store,
                context.session.info.id,
                lambda: user_zone(context.config),
                lambda: context.output_limit,
                context.notify,
            )
        ]

    async def close(self) -> None:
        if self._store:
            self._store.close()
