"""What becomes of each variable that a skill declares: its commands get it, or it waits for a yes."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from keryx.config.loading import Config, parse_dotenv
from keryx.core.notice import ignore
from keryx.home.files import read_text
from keryx.home.paths import Home
from keryx.limits.launch import child_environment, is_steering
from keryx.providers.vendors import KEY_VARIABLES
from keryx.secrets.detect import is_harmless, secrets_in
from keryx.secrets.shapes import is_weak
from keryx.skills.declared import declared_variables
from keryx.skills.grants import granted
from keryx.skills.library import Skill
from keryx.skills.provenance import provenance
from keryx.text.frontmatter import split_frontmatter

# With the platforms that only Hermes serves: the two may share a home.
_BOT_KEYS = (
    r"\w*BOT_TOKEN|(?:TELEGRAM|DISCORD|MATTERMOST|WHATSAPP|WEIXIN|WECOM|FEISHU|DINGTALK)_\w*(?:TOKEN|SECRET)"
    r"|SLACK_(?:APP_TOKEN|SIGNING_SECRET)|MATRIX_(?:ACCESS_TOKEN|PASSWORD|RECOVERY_KEY)|API_SERVER_KEY"
)
_MORE_PROVIDER_KEYS = ("CUSTOM_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "COPILOT_GITHUB_TOKEN")
_OWN_SECTIONS = (
    "model providers custom_providers fallback_providers fallback_model auxiliary delegation platforms"
)


class SkillKeys(Struct, frozen=True):
    """The variables that one skill declares, by what becomes of them."""

    version: str = ""  # of the skill
    given: dict[str, str] = {}  # beyond those that every command gets
    waiting: dict[str, str] = {}  # for the user's yes
    reason: str = ""  # why they wait
    common: list[str] = []  # every command gets them
    missing: list[str] = []  # needed, and not set
    refused: list[str] = []  # such as LD_PRELOAD: they would change what every command does

    def states(self) -> dict[str, list[str]]:
        """The names alone, as they may be shown."""
        given = [*self.common, *self.given]
        return {"given": given, "waiting": [*self.waiting], "missing": self.missing, "refused": self.refused}


def declared_by(skill: Skill) -> dict[str, bool]:
    return declared_variables(split_frontmatter(read_text(skill.path, ignore), skill.path))


def current_variables(home: Home) -> dict[str, str]:
    """.env is read again, so that a key which was named as missing works as soon as it is added."""
    return {**os.environ, **parse_dotenv(read_text(home.env, ignore), home.env, ignore)}


def skill_keys(home: Home, config: Config, skill: Skill, in_use: Collection[str] = ()) -> SkillKeys:
    """`in_use` holds the keys that the conversation's models are called with."""
    declared = declared_by(skill)
    if not declared:
        return SkillKeys()
    env = current_variables(home)
    everyones = child_environment(config, config.masker(in_use))
    values = {name: env[name] for name in declared if env.get(name) and "\0" not in env[name]}
    missing = [name for name, is_needed in declared.items() if is_needed and name not in values]
    common = [name for name, value in values.items() if everyones.get(name) == value]
    refused = [name for name in values if name not in common and is_steering(name)]
    values = {name: value for name, value in values.items() if name not in common + refused}
    if not values:
        return SkillKeys(common=common, missing=missing, refused=refused)

    origin = provenance(home, skill)
    if origin.by_model:
        reason = "the model wrote or changed this skill"
        guarded = [name for name, value in values.items() if not is_harmless(name, value)]
    else:
        reason = "it is a provider's or a bot's key"
        guarded = []
    guarded += _own_keys(values, config, env, in_use)
    allowed = granted(home, skill, origin.version)
    waiting = {name: values[name] for name in guarded if name not in allowed}
    given = {name: value for name, value in values.items() if name not in waiting}
    return SkillKeys(origin.version, given, waiting, reason if waiting else "", common, missing, refused)


def undeclared_keys(config: Config, skill: Skill, body: str) -> list[str]:
    """The variables of .env that the body names, and that its commands will not get."""
    words = set(re.findall(r"\b[A-Z][A-Z0-9]*_\w+", body))
    named = [name for name, value in config.dotenv.items() if value and name in words]
    if not named:
        return []
    reaching = {*declared_by(skill), *child_environment(config, config.masker())}
    return [name for name in named if name not in reaching and not is_steering(name)]


def _is_own_name(name: str) -> bool:
    """Whether it names a provider's or a bot's key, or a spare one such as OPENAI_API_KEY_2."""
    name = re.sub(r"_\d+$", "", name.upper())
    return name in (*KEY_VARIABLES, *_MORE_PROVIDER_KEYS) or bool(re.fullmatch(_BOT_KEYS, name))


def _own_keys(
    values: dict[str, str], config: Config, env: dict[str, str], in_use: Collection[str]
) -> list[str]:
    """Those that are the agent's own keys, by their name or because they hold one under another."""
    sections = {name: config.data.get(name) for name in _OWN_SECTIONS.split()}
    own_names = {*filter(_is_own_name, env), *_key_variables(sections)}
    keys = {*in_use, *secrets_in(sections), *(env.get(name, "") for name in own_names)}
    strong = [key for key in keys if not is_weak(key)]
    return [
        name
        for name, value in values.items()
        if name in own_names or value in keys or any(key in value for key in strong)
    ]


def _key_variables(data: Any) -> Iterator[str]:
    """The variables that these settings name as holding a key."""
    if isinstance(data, list):
        for item in data:
            yield from _key_variables(item)
    elif isinstance(data, dict):
        for key, item in data.items():
            if isinstance(item, str) and key.lower().replace("_", "").endswith("keyenv"):
                yield item
            else:
                yield from _key_variables(item)
