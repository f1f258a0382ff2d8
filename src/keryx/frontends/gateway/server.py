"""The gateway: it listens on each platform, passes admitted messages to their chats, and runs due jobs."""

import asyncio
import logging
import math
import signal
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from functools import lru_cache, partial

from keryx.config.loading import Config, load_config
from keryx.core.errors import KeryxError, describe
from keryx.core.notice import Notice, ignore
from keryx.cron.claims import Claim, claim_due
from keryx.cron.gateway_lock import gateway_lock
from keryx.cron.run import run_job
from keryx.cron.store import JobStore
from keryx.frontends.gateway.access import Access
from keryx.frontends.gateway.chat import GatewayChat, Shared
from keryx.frontends.gateway.heartbeat import ChatHeartbeats
from keryx.frontends.gateway.ledger import GatewayLedger
from keryx.frontends.gateway.menu import register_commands
from keryx.frontends.gateway.side_services import SideService, side_services
from keryx.frontends.gateway.status import how_to_stream, streams
from keryx.home.files import read_text
from keryx.home.paths import Home
from keryx.limits.digest import stated_rules
from keryx.limits.news import tell_of_new_limits
from keryx.messaging.address import SITES, Address, configured
from keryx.messaging.channel import Channel, Incoming, Sender, Unreachable, patiently
from keryx.messaging.delivery import deliver_kept
from keryx.messaging.parts import RecentParts
from keryx.messaging.platforms import SERVED, open_channel
from keryx.runtime.runtime import Runtime

log = logging.getLogger(__name__)
TICK_SECONDS = 5
_UNSERVED = ("SLACK_BOT_TOKEN", "SIGNAL_ACCOUNT", "WHATSAPP_ENABLED", "MATRIX_HOMESERVER", "MATTERMOST_TOKEN")
_UNREAD = ("TELEGRAM_WEBHOOK_URL",)


class Gateway:
    """The `Receiver` that every channel reports to. It decides who is answered, and keeps the schedule."""

    def __init__(
        self, runtime: Runtime, ledger: GatewayLedger, channels: dict[str, Channel], tasks: asyncio.TaskGroup
    ):
        self._home = runtime.home
        self._ledger = ledger
        self._channels = channels
        self._tasks = tasks
        # The files are read again and again, and each notice is logged once.
        self._notify = lru_cache(256)(lambda notice: log.warning("%s", notice))
        self._config = load_config(self._home, self._notify)
        self._config_version: object = None
        self._shared = Shared(runtime, ledger, tasks, self.config, self.access)
        self._chats: dict[Address, GatewayChat] = {}
        self._recent = RecentParts()
        self._menus: dict[str, set[str]] = {}  # the owners that each platform's was made for
        self._services = side_services(runtime, self.config)
        self._serving = {*channels, *self._services}

    def start(self) -> None:
        self._name_unused_settings()
        for channel in self._channels.values():
            for warning in self.access(channel.platform).warnings():
                log.warning(warning)
            if not streams(self._config.settings, channel.platform):
                log.info(how_to_stream(channel.platform))
            self._ask_for_owners(channel.platform)
            self._announce_limits(channel.platform)
            self._tasks.create_task(self._serve(channel.platform, partial(self._listen, channel)))
        for name, service in self._services.items():
            self._tasks.create_task(self._serve(name, service))
        for address in self._ledger.unfinished():
            if address.platform in self._channels:
                self.chat(address).outbox.resume()
                self.chat(address).wake()
        self._tasks.create_task(self._keep_schedule())
        self._tasks.create_task(self._send_kept_posts())
        log.info("Serving: %s. Ctrl+C stops.", ", ".join([*self._channels, *self._services, "the schedule"]))

    def config(self) -> Config:
        """As the files are now, so that taking someone off a list needs no restart."""
        files = (self._home.config, self._home.env)
        try:
            version = [(path.stat().st_mtime_ns, path.stat().st_size) for path in files if path.exists()]
            if version != self._config_version:
                self._config = load_config(self._home, self._notify)
                self._config_version = version
        except (KeryxError, OSError) as error:
            self._notify(Notice(f"{describe(error)} Until then, the settings last read apply."))
        return self._config

    def access(self, platform: str) -> Access:
        return Access(self._home, self.config(), platform, self._notify)

    def connected(self, platform: str, bot: str) -> None:
        log.info("Connected to %s as %s.", platform, bot)
        self._keep_menu(self.access(platform), platform)

    def received(self, message: Incoming) -> None:
        try:
            self._pass_on([message] if message.private else self._recent.ending_with(message))
            self._ledger.saw(message)
        except KeryxError as error:  # such as a full disk: the platform keeps the message for now
            raise Unreachable(str(error)) from None

    def commanded(self, message: Incoming) -> bool:
        return self._pass_on([message])

    def _pass_on(self, parts: list[Incoming]) -> bool:
        """The parts so far of one thing that was sent. The last is new."""
        message = parts[-1]
        access = self.access(message.address.platform)
        if not any(map(access.is_addressed, parts)):
            return False
        if not access.admits(message):
            self._turn_away(message, access)
            return False
        were_passed_on = any(map(access.is_addressed, parts[:-1]))
        for part in [message] if were_passed_on else parts:
            self.chat(message.address).receive(part)
        if message.private:
            self._keep_menu(access, message.address.platform)
        return True

    def pressed(self, address: Address, sender: Sender, button: str) -> str:
        chat = self._chats.get(address)
        return chat.questions.pressed(sender, button) if chat else "This question is closed."

    def last_seen(self, platform: str) -> Mapping[Address, str]:
        return self._ledger.last_seen(platform)

    def _keep_menu(self, access: Access, platform: str) -> None:
        """The first person who is paired becomes the owner, with no restart."""
        owners = access.owners.ids()
        if owners != self._menus.get(platform):
            self._menus[platform] = owners
            self._tasks.create_task(register_commands(self._channels[platform], owners))

    def _ask_for_owners(self, platform: str) -> None:
        if notices := self.access(platform).owners.notices():
            with suppress(KeryxError, OSError):  # each chat is told of a limit that cannot be read
                rules = stated_rules(self._home, self._config, read_text(self._home.soul, ignore))
                if any(rule.kind == "private" for rule in rules):
                    for notice in notices:
                        self._notify(notice)

    def _announce_limits(self, platform: str) -> None:
        """Here, where `keryx limits off` can be typed. Of a later edit, the owner's chat is told."""
        with suppress(KeryxError, OSError):
            soul = read_text(self._home.soul, ignore)
            tell_of_new_limits(self._home, self._config, soul, platform, self._notify)

    def _name_unused_settings(self) -> None:
        for name in filter(self._config.dotenv.get, _UNSERVED):
            log.warning("%s is set, but Keryx serves only Telegram and Discord.", name)
        for name in filter(self._config.dotenv.get, _UNREAD):
            log.warning("%s is not read: Keryx polls Telegram.", name)
        for platform in set(SITES) - set(configured(self._config.env)):
            if self._config.settings.platforms.of(platform).token:
                log.warning(
                    "platforms.%s.token is not read. Set %s_BOT_TOKEN in .env.", platform, platform.upper()
                )

    def chat(self, address: Address) -> GatewayChat:
        if address.platform not in self._channels:
            raise KeryxError(f"The gateway is not serving {address.platform}.")
        if address not in self._chats:
            self._chats[address] = GatewayChat(address, self._channels[address.platform], self._shared)
        return self._chats[address]

    def _turn_away(self, message: Incoming, access: Access) -> None:
        platform, sender = message.address.platform, message.sender
        self._notify(Notice(f"{sender.name!r} ({sender.id}) wrote on {platform} and is not allowed."))
        if not (message.private and access.offers_pairing()):
            return
        try:
            code = access.pairing.code_for(sender)
        except (KeryxError, OSError, UnicodeError) as error:
            self._notify(Notice(describe(error)))
            return
        if code:
            self.chat(message.address).outbox.say(
                "This bot is private. Its owner can let you in, within the hour, by running:\n"
                f"`{self._home.command} pairing approve {platform} {code}`\nThen send your message again."
            )

    async def _listen(self, channel: Channel) -> None:
        async def listen() -> None:
            try:
                await channel.listen(self)
            except KeryxError:
                raise
            except Exception as error:  # noqa: BLE001 - a reply that the library cannot read, for one
                raise Unreachable(f"{channel.platform}: {describe(error)}") from None

        await patiently(listen, math.inf, lambda error: log.warning("%s (trying again)", error))

    async def _serve(self, name: str, service: SideService) -> None:
        try:
            await service()
        except KeryxError as error:
            self._serving.remove(name)
            if not self._serving and not any(job.active for job in self._jobs().jobs()):
                raise
            log.error("%s The rest goes on without %s.", error, name)

    def _jobs(self) -> JobStore:
        return JobStore(self._home, self.config(), self._notify)

    async def _keep_schedule(self) -> None:
        heartbeats = ChatHeartbeats(self._shared, self.chat, self._notify)
        heartbeats.name_unused_checklist()
        while True:
            heartbeats.start_due()
            store = self._jobs()
            try:
                for claim in claim_due(store):
                    self._tasks.create_task(self._run(store, claim))
            except (KeryxError, OSError) as error:
                self._notify(Notice(describe(error)))
            await asyncio.sleep(TICK_SECONDS)

    async def _send_kept_posts(self) -> None:
        while True:
            await deliver_kept(self.config(), self._notify)
            await asyncio.sleep(TICK_SECONDS)

    async def _run(self, store: JobStore, claim: Claim) -> None:
        try:
            result = await run_job(store, claim, self._shared.runtime.open)
            problems = [result.error, result.delivery_error, *result.notices]
        except Exception as error:  # noqa: BLE001 - no job may bring the gateway down
            problems = [describe(error)]
        log.info("Job %s: %s", claim.job.title, " ".join(filter(None, problems)) or "done.")


async def serve(home: Home) -> None:
    """Until SIGTERM or Ctrl+C. Whatever is unfinished then is taken up at the next start."""
    config = load_config(home, ignore)
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(gateway_lock(home, 1))
        except KeryxError:
            raise KeryxError(f"A gateway is running already for {home.path}.") from None
        ledger = GatewayLedger(home.data_dir / "gateway.db")
        stack.callback(ledger.close)
        runtime = await stack.enter_async_context(Runtime(home))
        channels = {
            name: await stack.enter_async_context(open_channel(name, config))
            for name in configured(config.env)
            if config.settings.platforms.of(name).enabled
        }
        SERVED.set(channels)
        with suppress(_Stopped):
            await _until_stopped(runtime, ledger, channels)


class _Stopped(Exception):
    """Ends the task group."""


async def _until_stopped(runtime: Runtime, ledger: GatewayLedger, channels: dict[str, Channel]) -> None:
    terminated = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
    try:
        async with asyncio.TaskGroup() as tasks:
            Gateway(runtime, ledger, channels, tasks).start()
            await terminated.wait()
            raise _Stopped
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
