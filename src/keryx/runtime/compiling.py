"""Putting limits that are only advice to the model, for rules."""

from collections.abc import Sequence

from keryx.agent.feature import Options
from keryx.config.loading import Config
from keryx.core.notice import Notify
from keryx.home.paths import Home
from keryx.limits.compile import Proposal, propose
from keryx.limits.limits import Limit
from keryx.providers.chain import for_task
from keryx.runtime.runtime import Runtime
from keryx.text.meter import Meter


async def proposed_rules(
    home: Home, config: Config, sentences: Sequence[Limit], local: bool, notify: Notify
) -> list[Proposal]:
    async with Runtime(home) as runtime:
        provider = for_task(runtime.provider(config, Options(local=local), notify), "judge")
        proposals: list[Proposal] = []
        with Meter("Asking the model") as meter:
            for sentence in sentences:
                proposals.append(await propose(provider, sentence))
                meter.advance(len(proposals) / len(sentences))
    return sorted(proposals, key=lambda proposal: not proposal.problem)  # failures come before any question
