"""`keryx mcp`."""

import asyncio
import re
from typing import Any

import click

from keryx.core.errors import KeryxError
from keryx.frontends.cli.common import (
    COUNT,
    DefaultGroup,
    add_aliases,
    home_and_config,
    json_option,
    print_json,
)
from keryx.frontends.cli.output import echo, show_notice
from keryx.home.paths import Home
from keryx.mcp.operations import BadServerName, McpServers, ServerSummary
from keryx.text.display import one_line, plural


@click.group(cls=DefaultGroup, default="list")
def mcp() -> None:
    """Use the tools of MCP servers, or offer this home to other agents."""


class _TakesRest(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Hermes's `--args` takes the rest of the line, as `--` does."""
        at = next((at for at, word in enumerate(args) if word in ("--", "--args")), None)
        return super().parse_args(ctx, args if at is None else [*args[:at], "--", *args[at + 1 :]])


@mcp.command(cls=_TakesRest)
@click.argument("name")
@click.argument("program", nargs=-1, metavar="[-- COMMAND [ARGS]...]")
@click.option("--url", metavar="URL", help="A server on HTTP, instead of a command.")
@click.option("--command", metavar="PROGRAM", help="The program, with its arguments after --args.")
@click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable for the program.")
@click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header for the URL.")
@click.option("--transport", type=click.Choice(["http", "sse"]), help="For the URL. The default is http.")
@click.option("--auth", type=click.Choice(["oauth"]), help="The URL needs `keryx mcp login`.")
@click.option("--connect-timeout", type=COUNT, metavar="SECONDS", help="The default is 60.")
@click.option("--trust", is_flag=True, help="Run its tools without asking, even under a hard limit.")
@click.option("--no-test", is_flag=True, help="Save it without connecting first.")
@click.option("--force", is_flag=True, help="Replace a server of this name.")
def add(name: str, program: tuple[str, ...], no_test: bool, force: bool, **flags: Any) -> None:
    """Connect to a server and, if it answers, save it. Keys and tokens go to .env."""
    entry = _entry([*filter(None, [flags["command"]]), *program], flags)
    home, servers = _servers()
    try:
        added = asyncio.run(servers.add(name, entry, test=not no_test, replace=force))
    except BadServerName as error:
        raise click.UsageError(str(error)) from None
    if added.variables:
        echo(f"Saved {', '.join(added.variables)} in {home.env}")
    if added.needs_login:
        echo(f"Added {name} to {home.config}. It needs a login: run `keryx mcp login {name}`.")
    elif no_test:
        echo(f"Added {name} to {home.config}")
    else:
        echo(f"Added {name} to {home.config}, with {_tool_count(added.summary)}.")


def _entry(program: list[str], flags: dict[str, Any]) -> dict[str, Any]:
    if bool(program) == bool(flags["url"]):
        raise click.UsageError("Give either a command after --, or --url.")
    misplaced = ("headers", "transport", "auth") if program else ("env",)
    if any(flags[name] for name in misplaced):
        raise click.UsageError("--env goes with a command; --header, --transport and --auth go with --url.")
    headers = _pairs(flags["headers"], ":", "--header takes 'NAME: VALUE'.")
    entry = {
        "command": program[0] if program else None,
        "args": program[1:],
        "env": _pairs(flags["env"], "=", "--env takes NAME=VALUE."),
        "url": flags["url"],
        "headers": {name: value.strip() for name, value in headers.items()},
        "transport": "sse" if flags["transport"] == "sse" else None,
        "auth": flags["auth"],
        "connect_timeout": flags["connect_timeout"],
        "trusted": flags["trust"],
    }
    return {key: value for key, value in entry.items() if value}


def _pairs(given: tuple[str, ...], separator: str, usage: str) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, found, value = text.partition(separator)
        if not (found and re.fullmatch(r"[\w.-]+", name.strip())):
            raise click.UsageError(usage)
        pairs[name.strip()] = value
    return pairs


@mcp.command("list")
@json_option
def list_servers(as_json: bool) -> None:
    """List the servers, with their tools as last seen. Nothing is started."""
    _, servers = _servers()
    summaries = servers.summaries()
    if as_json:
        print_json(summaries)
    elif summaries:
        echo("\n".join(map(_described, summaries)))
    else:
        echo(
            "No MCP servers. Add one with `keryx mcp add NAME -- COMMAND` or `keryx mcp add NAME --url URL`."
        )


@mcp.command()
@click.argument("name")
@json_option
def test(name: str, as_json: bool) -> None:
    """Connect to a server, list its tools and refresh their cache."""
    _, servers = _servers()
    result = asyncio.run(servers.test(name))
    if as_json:
        print_json(result)
    if result.error:
        raise KeryxError(result.error)
    if not as_json:
        echo(f"{name} answered, with {_tool_count(result)}.")
        for tool in result.tools or ():
            echo(f"  {tool.name}  {one_line(tool.description, 80)}")


@mcp.command()
@click.argument("name")
@click.option("--no-browser", is_flag=True, help="Open the page on another device, and paste where it ends.")
def login(name: str, no_browser: bool) -> None:
    """Log in to a server that uses OAuth."""
    _, servers = _servers()
    result = asyncio.run(servers.log_in(name, _pasted_address, in_browser=not no_browser))
    if result.error:
        raise KeryxError(f"The login was saved, but did not help. {result.error}")
    echo(f"Logged in to {name}, which has {_tool_count(result)}.")


def _pasted_address(page: str) -> str:
    echo(f"Open this page and log in:\n{page}\nThe browser ends on a page that may not load.")
    return str(click.prompt("Paste that page's address"))


@mcp.command()
@click.argument("name")
def logout(name: str) -> None:
    """Forget the login to a server."""
    _, servers = _servers()
    echo(f"Logged out of {name}." if asyncio.run(servers.log_out(name)) else f"There was no login to {name}.")


@mcp.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take a server out of config.yaml. `keryx undo` brings it back, without its login."""
    home, servers = _servers()
    variables = servers.remove(name)
    echo(f"Removed {name} from {home.config}")
    if variables:
        echo(f"{home.env} still sets {', '.join(variables)}")


@mcp.command()
@click.option(
    "--allow-memory-writes", is_flag=True, help="Let the client edit user, machine and project memory."
)
def serve(allow_memory_writes: bool) -> None:
    """Offer the soul, memory, skills and recall on standard input and output, read-only."""
    from keryx.frontends import mcp_server

    asyncio.run(mcp_server.serve(*home_and_config(), allow_memory_writes, show_notice))


add_aliases(mcp, ls=list_servers, reauth=login, rm=remove)


def _servers() -> tuple[Home, McpServers]:
    home, config = home_and_config()
    return home, McpServers(home, config, show_notice)


def _described(server: ServerSummary) -> str:
    facts = [server.transport, _tool_count(server)]
    if server.trusted:
        facts.append("trusted")
    if not server.enabled:
        facts.append("disabled")
    return f"{server.name}  ({', '.join(facts)})\n  {server.target}"


def _tool_count(server: ServerSummary) -> str:
    if server.tools is None:
        return "tools not listed yet"
    return plural(len(server.tools), "tool")
