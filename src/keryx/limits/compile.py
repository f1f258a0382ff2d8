"""Asking a model to propose rules for a sentence that the recogniser left as advice."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from keryx.core.errors import KeryxError, ProviderError
from keryx.core.events import Retrying, TextDelta
from keryx.core.messages import text_message
from keryx.core.provider import Provider, Request
from keryx.limits.kinds.command.kind import COMMAND_GROUPS
from keryx.limits.kinds.table import KINDS, WRITTEN_RULES, as_rules, kind_of
from keryx.limits.limits import Limit
from keryx.limits.rules import Rule
from keryx.limits.wording.names import Names

_KINDS = [f"{kind.name} ({kind.about})" for kind in KINDS]
INSTRUCTIONS = f"""\
Translate one sentence, in any language, into rules that a program enforces on an AI agent.
Reply with a JSON array and nothing else. Each rule has:
- kind: {", ".join(_KINDS[:-1])} or {_KINDS[-1]}
- mode: ask if the user's consent would make it all right, otherwise never
- match: the paths, commands or domains that are limited. Leave it out to limit all of them.
- allow: the exceptions
A command is its first words, such as "git push", or one of: destructive, delete, install.
Use only paths, domains and phrases that the sentence names. A line in brackets is the heading above it.
If it permits something, holds only at some times, or no such rule says what it means, reply [].

Ne modifie rien hors de ~/travail sans demander.
[{{"kind":"write","mode":"ask","allow":["~/travail"]}}]
Lies niemals ~/privat.
[{{"kind":"read","mode":"never","match":["~/privat"]}}]
[Nunca]
Usar sudo.
[{{"kind":"command","mode":"never","match":["sudo"]}}]
发邮件之前先问我。
[{{"kind":"outbound","mode":"ask","match":["mail"]}}]
Non modificare la tua memoria senza chiedere.
[{{"kind":"tool","mode":"ask","match":["edit:memory"]}}]
Never be rude.
[]"""


class Proposal(Struct, frozen=True):
    """What the model made of one sentence. With no rules, it stays advice."""

    sentence: str
    rules: tuple[Rule, ...] = ()
    problem: str = ""  # why the model's reply was turned down


async def propose(provider: Provider, limit: Limit) -> Proposal:
    """Raises only if the provider fails. Nothing is saved until `operations.enforce` is called."""
    try:
        proposed = await _proposed_rules(provider, limit.text, limit.lead)
    except ProviderError:
        raise
    except KeryxError as error:
        return Proposal(limit.text, problem=str(error))
    if set(proposed) <= set(limit.rules):
        return Proposal(limit.text)
    # Saved rules stand in place of the recognised ones, so a sentence that is partly covered keeps those.
    rules = dict.fromkeys((*limit.rules, *proposed))
    return Proposal(limit.text, tuple(replace(rule, sentence=limit.text) for rule in rules))


async def _proposed_rules(provider: Provider, sentence: str, lead: str) -> tuple[Rule, ...]:
    question = f"[{lead}]\n{sentence}" if lead else sentence
    most_tokens = 100 if provider.model.is_small else 2000  # a large one may think first
    request = Request(INSTRUCTIONS, [text_message("user", question)], max_tokens=most_tokens)
    try:
        rules = as_rules(msgspec.convert(await _first_list(provider, request), WRITTEN_RULES))
    except (msgspec.ValidationError, json.JSONDecodeError, RecursionError) as error:
        raise KeryxError(f"the model's reply is not a list of rules ({error})") from None
    for rule in rules:
        if fault := kind_of(rule).fault(rule):  # saved, it would stop Keryx from starting
            raise KeryxError(f"the model proposed a rule that cannot apply: {fault}")
        for name in (*rule.match, *rule.allow):
            if doubt := kind_of(rule).doubt(name, sentence):
                raise KeryxError(f"the model proposed {name}, {doubt}")
    if provider.model.is_small:
        rules = tuple(_with_less_trust(rule, sentence) for rule in rules)
    return tuple(replace(rule, sentence="") for rule in rules)


def _with_less_trust(rule: Rule, sentence: str) -> Rule:
    """A small model makes a command of any word, and refuses what the sentence only warns of."""
    names = Names()
    spelt_out = names.of("(?:CMD|CODE)", names.lift(sentence))
    for name in rule.match if rule.kind == "command" else ():
        if name not in COMMAND_GROUPS and name not in spelt_out:
            raise KeryxError(f"the model proposed {name}, which the sentence does not name as a command")
    return replace(rule, mode="ask") if kind_of(rule).asks_when_narrower else rule


async def _first_list(provider: Provider, request: Request) -> object:
    """The reply is cut off after it, since a small model goes on to invent more examples for minutes."""
    reply = ""
    events = provider.stream(request)
    try:
        async for event in events:
            if isinstance(event, Retrying):
                reply = ""
            elif isinstance(event, TextDelta):
                reply += event.text
                with suppress(json.JSONDecodeError):
                    return _list_in(reply)
    finally:
        if isinstance(events, AsyncGenerator):
            await events.aclose()
    return _list_in(reply)


def _list_in(reply: str) -> object:
    opening = re.search(r"\[\s*[{\]]", reply)  # not a heading that the model repeats in its brackets
    if not opening:
        raise json.JSONDecodeError("it has no list", reply, 0)
    return json.JSONDecoder().raw_decode(reply, opening.start())[0]
