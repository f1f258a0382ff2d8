"""From an endpoint to a provider."""

from keryx.core.errors import KeryxError
from keryx.core.notice import Notify
from keryx.core.provider import Model
from keryx.providers.client import HttpProvider
from keryx.providers.endpoint import Endpoint
from keryx.providers.windows.gauge import Gauge


def open_provider(endpoint: Endpoint, notify: Notify) -> HttpProvider:
    """The embedded model is downloaded and started here, which can take minutes."""
    if not endpoint.base_url:
        from keryx.providers.local.provider import open_local

        return open_local(endpoint, notify)
    if endpoint.model.is_small:
        from keryx.providers.small_model.wire import SmallModelWire

        if endpoint.api_mode != "chat_completions":
            raise KeryxError(f"`small` needs `api_mode: chat_completions`, and not {endpoint.api_mode}.")
        return HttpProvider(SmallModelWire(endpoint))
    if endpoint.api_mode == "anthropic_messages":
        from keryx.providers.anthropic_messages import AnthropicMessages

        return HttpProvider(AnthropicMessages(endpoint))
    if endpoint.api_mode == "codex_responses":
        from keryx.providers.responses import Responses

        return HttpProvider(Responses(endpoint))
    from keryx.providers.chat_completions import ChatCompletions

    return HttpProvider(ChatCompletions(endpoint))


def offline_model(endpoint: Endpoint) -> Model:
    """The model that `open_provider` would give, as far as can be told with no network."""
    if endpoint.base_url:
        return Gauge(endpoint).model
    from keryx.providers.local.models import expected_model

    return expected_model(endpoint)
