"""What a skill does in one tool and will not do in another."""

import re
from collections.abc import Iterator

from keryx.registry.convert.header import LIMITS, Fields, as_text

FOLDER_VARIABLES = {"hermes": "${HERMES_SKILL_DIR}", "claude": "${CLAUDE_SKILL_DIR}", "openclaw": "{baseDir}"}
HERMES_INDEX_WIDTH = 60

# field: (where it works after conversion, what is lost elsewhere)
_FIELDS = {
    "platforms": ("hermes", "it is offered on every system"),
    "environments": ("hermes", "it is offered in every environment"),
    "prerequisites": ("hermes", "nothing checks them"),
    "setup": ("hermes", "nothing prompts for it"),
    "required_environment_variables": ("hermes", "nothing asks for them"),
    "required_credential_files": ("hermes", "nothing checks them"),
    "required_commands": ("hermes", "nothing checks them"),
    "metadata.hermes.requires_tools": ("hermes", "it is offered without them"),
    "metadata.hermes.requires_toolsets": ("hermes", "it is offered without them"),
    "metadata.hermes.fallback_for_tools": ("hermes", "it is always offered"),
    "metadata.hermes.fallback_for_toolsets": ("hermes", "it is always offered"),
    "metadata.hermes.config": ("hermes", "its settings are not supplied"),
    "metadata.openclaw.os": ("", "it is offered on every system"),
    "metadata.openclaw.requires": ("", "nothing checks them"),
    "metadata.clawdbot.os": ("", "it is offered on every system"),
    "metadata.clawdbot.requires": ("", "nothing checks them"),
    "disable-model-invocation": ("", "the model may start the skill unasked"),
    "user-invocable": ("", "it is listed as a command"),
    "context": ("", "it runs in the main conversation"),
    "hooks": ("", "they do not run"),
    "model": ("", "it runs on the current model"),
}


def variable_swap(body: str, target: str) -> tuple[str, str] | None:
    """Another tool's name for the skill's folder and the target's, if swapping them can be undone."""
    used = [variable for variable in FOLDER_VARIABLES.values() if variable in body]
    own = FOLDER_VARIABLES.get(target)
    return (used[0], own) if own and len(used) == 1 and used != [own] else None


def losses(fields: Fields, body: str, target: str) -> Iterator[str]:
    """`body` is the text as it will be written."""
    there = "in a flat skill" if target == "flat" else f"in {target}"
    for name, (tool, effect) in _FIELDS.items():
        if tool != target and _is_set(fields, name):
            yield f"`{name}` has no effect {there}: {effect}."
    for variable in (*FOLDER_VARIABLES.values(), "${HERMES_SESSION_ID}", "$ARGUMENTS"):
        if variable in body and not _fills(target, variable):
            yield f"{variable} stays as it is {there}. Reword the text that uses it."
    runs_inline = re.search(r"(?<![^\s(])!`[^`\n]+`", body)
    description = as_text(fields.get("description")).strip()
    if target == "hermes":
        if fields.get("allowed-tools"):
            yield "`allowed-tools` has no effect in hermes: the usual approvals apply."
        if runs_inline:
            yield "!`command` lines stay text in hermes, unless `skills.inline_shell` is on."
        return
    if runs_inline and target in ("claude", "flat"):
        yield "Claude Code runs !`command` lines when it loads the skill. Read them first."
    if not description:
        yield "it has no description, so its first line stands in. Write one."
    for name, limit in LIMITS.items():
        if len(as_text(fields.get(name)).strip()) > limit:
            yield f"`{name}` is cut to the standard's {limit:,} characters. Converting back restores it."


def _fills(target: str, variable: str) -> bool:
    others = {"hermes": "${HERMES_SESSION_ID}", "claude": "$ARGUMENTS"}
    return variable in (FOLDER_VARIABLES.get(target), others.get(target))


def _is_set(fields: Fields, name: str) -> bool:
    value: object = fields
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    default = "true" if name == "user-invocable" else "false"
    return bool(value) and str(value).lower() != default
