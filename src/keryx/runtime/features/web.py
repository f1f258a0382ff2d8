"""Searching and reading the web."""

from collections.abc import Sequence
from typing import Any

from keryx.core.tool import Tool
from keryx.runtime.context import Feature
from keryx.tools.web import WebExtract, WebSearch


class WebFeature(Feature):
    def tools(self) -> Sequence[Tool[Any]]:
        context = self.context
        return [
            WebSearch(context.config, context.guard, context.notify),
            WebExtract(context.config, context.guard, context.output_limit),
        ]
