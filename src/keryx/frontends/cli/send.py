"""keryx send: post a message from a script, with no model and no gateway."""

import asyncio
import sys
from pathlib import Path

import click

from keryx.config.loading import Config
from keryx.core.errors import KeryxError
from keryx.core.notice import Notice
from keryx.frontends.cli.common import TextCommand, home_and_config, json_option, print_json
from keryx.frontends.cli.output import echo, show_notice
from keryx.home.files import MAX_FILE_BYTES, decode, user_path
from keryx.messaging.address import configured, home_channels, resolve
from keryx.messaging.delivery import PostDelayed
from keryx.messaging.directory import with_id
from keryx.messaging.script_post import send_post

KEPT_EXIT_CODE = 3  # not 1, or a script that tries again would send it twice


@click.command(cls=TextCommand)
@click.argument("text", required=False)
@click.option("-t", "--to", metavar="PLATFORM[:CHAT[:THREAD]]", help="By default, the one home channel.")
@click.option("-f", "--file", metavar="FILE", help="Take the text from this file; - is standard input.")
@click.option("-s", "--subject", metavar="LINE", help="Put this line above the text.")
@click.option("-l", "--list", "only_list", is_flag=True, help="List the home channels, and send nothing.")
@click.option("-q", "--quiet", is_flag=True, help="Print nothing when it is sent.")
@json_option
def send(
    text: str | None,
    to: str | None,
    file: str | None,
    subject: str | None,
    only_list: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Post TEXT, a file's text or standard input to a chat. A line MEDIA:/its/path attaches a file."""
    home, config = home_and_config()
    if only_list:
        _list(config, text, as_json)
        return
    if text is not None and file:
        raise click.UsageError(
            "Give TEXT or --file, not both. To attach a file, write MEDIA:/its/path in TEXT."
        )
    body = _read(file) if text is None else text
    if not body.strip():
        raise click.UsageError("The message is empty. Give TEXT or --file, or pipe it in.")
    address = with_id(resolve(to or _only_platform(config), config.env), home.path)
    place = {"platform": address.platform, "chat_id": address.chat}
    message = f"{subject}\n\n{body}" if subject else body
    try:
        files = asyncio.run(send_post(home, config, address, message, show_notice))
    except PostDelayed as error:
        show_notice(Notice(f"{error} The gateway does that, or the next `keryx send` or `keryx cron tick`."))
        if as_json:
            print_json({"success": False, "kept": True, **place})
        sys.exit(KEPT_EXIT_CODE)
    if as_json:
        print_json({"success": True, **place, "files": files})
    elif not quiet:
        echo(f"Sent to {address}.")


def _list(config: Config, platform: str | None, as_json: bool) -> None:
    homes = [home for home in home_channels(config.env).values() if platform in (None, home.platform)]
    if as_json:
        print_json([{"platform": home.platform, "chat_id": home.chat, "target": str(home)} for home in homes])
    else:
        echo("\n".join(map(str, homes)) or "There is no home channel. Send /sethome in a chat with the bot.")


def _only_platform(config: Config) -> str:
    platforms = list(home_channels(config.env)) or configured(config.env)
    if not platforms:
        raise KeryxError("No platform is set up. Put TELEGRAM_BOT_TOKEN or DISCORD_BOT_TOKEN in .env.")
    if platforms[1:]:
        raise click.UsageError(f"Say where it goes, with --to {' or --to '.join(platforms)}.")
    return platforms[0]


def _read(file: str | None) -> str:
    if file is None and sys.stdin.isatty():
        return ""
    if file in (None, "-"):
        path, data = Path("standard input"), sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        with (path := user_path(file)).open("rb") as source:  # it may be a pipe, as in <(df -h)
            data = source.read(MAX_FILE_BYTES + 1)
    document = decode(data, path)
    if "\0" in document.raw or len(data) > MAX_FILE_BYTES:
        raise KeryxError(f"{path} is not the text of a message. To attach a file, send MEDIA:/its/path.")
    if document.damage:
        show_notice(document.damage)
    return document.text
