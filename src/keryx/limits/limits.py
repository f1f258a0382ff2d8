"""The limits of a home: each sentence, and the rules that it comes to."""

import re
import zlib
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from keryx.config.loading import Config
from keryx.core.codec import to_bytes
from keryx.core.notice import Notice, Notify, ignore
from keryx.home.files import read_text
from keryx.home.paths import Home
from keryx.home.remembered import CacheFile
from keryx.limits.rules import Rule
from keryx.limits.soul_text import name_stray_souls, read_soul
from keryx.limits.version import readers_version

_STARTER = Path(__file__).parents[1] / "soul/starter_soul.md"
_CACHE_FORMAT = 3


class Limit(Struct, frozen=True):
    """A sentence that states a limit, and its rules. With no rule it is only advice to the model."""

    text: str
    source: Path
    line: int | None
    rules: tuple[Rule, ...] = ()
    start: int = 0  # an offset in the soul's text
    read_from: tuple[int, int] = (0, 0)  # the offsets of its item or paragraph, which "it" may point into
    in_code: bool = False  # it would have rules, but it stands in a code block
    uncovered: str = ""  # the words that its rules leave out
    lead: str = ""  # the heading or the line above, which an item of a list may need in order to make sense
    is_declared: bool = False  # it stands under a heading of limits
    is_on_topic: bool = False  # it speaks of something that a rule could hold
    is_off: bool = False  # the user has turned its rules off
    is_compiled: bool = False  # its rules are those that config.yaml has for it

    @property
    def enforced(self) -> bool:
        return bool(self.rules)

    @property
    def rule(self) -> str | None:
        from keryx.limits.kinds.table import describe

        return describe(*self.rules) or None

    @property
    def may_compile(self) -> bool:
        """Whether a model might find a rule for words that have none."""
        has_more = not self.enforced or bool(self.uncovered)
        return has_more and (self.is_on_topic or self.is_declared) and not (self.is_off or self.in_code)

    def rests_on(self, start: int, end: int) -> bool:
        """Whether taking this part out of the soul could change the rules."""
        return self.enforced and self.read_from[0] < end and start < self.read_from[1]


def soul_limits(text: str, path: Path) -> list[Limit]:
    """Every sentence that sets a boundary, whether or not a rule can hold it."""
    from keryx.limits.recognise import recognise
    from keryx.limits.together import read_together
    from keryx.limits.wording.statements import statements

    limits = []
    for statement in statements(text):
        read_from = statement.sentences[0].start, statement.sentences[-1].end
        for quote, meaning in zip(statement.sentences, recognise(statement), strict=True):
            limit = Limit(
                quote.text,
                path,
                quote.line,
                meaning.rules,
                quote.start,
                read_from,
                uncovered=meaning.uncovered,
                lead=statement.lead if statement.is_led else "",
                is_declared=statement.under_limits,
                is_on_topic=meaning.is_on_topic,
            )
            if statement.in_code:
                if meaning.rules:
                    limits.append(replace(limit, rules=(), in_code=True))
            elif meaning.is_boundary:
                limits.append(limit)
    all_rules = [rule for limit in limits for rule in limit.rules]
    return [replace(x, rules=tuple(read_together(rule, all_rules) for rule in x.rules)) for x in limits]


def read_limits(
    home: Home, config: Config, notify: Notify = ignore, soul: str | None = None, cached: bool = False
) -> list[Limit]:
    """The soul's limits, then those of config.yaml."""
    if soul is None:
        soul = read_soul(home.soul, notify)
        name_stray_souls(home, notify)
    limits = _remembered(home, soul) if cached else soul_limits(soul, home.soul)
    configured = _configured(config)
    for sentence in dict.fromkeys(rule.sentence for rule in configured if rule.sentence):
        rules = tuple(replace(rule, sentence="") for rule in configured if rule.sentence == sentence)
        at = next((at for at, limit in enumerate(limits) if says_the_same(limit.text, sentence)), None)
        if at is not None:
            limits[at] = replace(limits[at], rules=rules, in_code=False, uncovered="", is_compiled=True)
        elif span := _find(sentence, soul):
            line = soul.count("\n", 0, span[0]) + 1
            limits = [limit for limit in limits if limit.enforced or not span[0] <= limit.start < span[1]]
            limits.append(Limit(sentence, home.soul, line, rules, span[0], span, is_compiled=True))
        else:
            remedy = "Run `keryx limits compile` again, or remove the rule's `sentence` to keep it."
            notify(Notice(f'SOUL.md no longer says "{sentence}", so its rule is off. {remedy}', config.path))
    limits = _without_those_off(limits, config.settings.limits.advice_only)
    for limit in limits:
        if limit.in_code:
            remedy = 'If it is a limit, take it out of the block; if not, put it under an "Examples" heading.'
            message = f'"{limit.text}" is in a code block, so it is not enforced. {remedy}'
            notify(Notice(message, limit.source, limit.line))
    return limits + _stated_in_config(configured, config)


def inherited_limits(config: Config, notify: Notify = ignore, cached: bool = False) -> list[Limit]:
    """The default profile's, read as it reads them: nothing in this profile has a say in that."""
    base = config.base_for("limits")
    if not base:
        return []
    limits = read_limits(Home(base.path.parent), base, notify, cached=cached)
    # Other advice, such as "you never rush", is the default profile's character.
    return [x for x in limits if x.enforced or x.is_off or (x.is_declared and not x.in_code)]


def rules_of(limits: list[Limit]) -> dict[Rule, str]:
    """Each with the sentence that states it."""
    return {rule: limit.text for limit in limits for rule in limit.rules}


def _configured(config: Config) -> tuple[Rule, ...]:
    if not config.settings.limits.rules:
        return ()
    from keryx.limits.kinds.table import configured_rules

    return configured_rules(config)


def _without_those_off(limits: list[Limit], sentences: list[str]) -> list[Limit]:
    off = set(map(_bare, sentences))
    return [
        replace(limit, rules=(), uncovered="", in_code=False, is_off=True)
        if _bare(limit.text) in off
        else limit
        for limit in limits
    ]


def _stated_in_config(rules: tuple[Rule, ...], config: Config) -> list[Limit]:
    if all(rule.sentence for rule in rules):
        return []
    from keryx.limits.kinds.table import describe

    written = read_text(config.path, ignore)
    section = re.search(r"(?m)^limits:", written)
    kinds = re.compile(r"\bkind['\"]?\s*:").finditer(written, section.start()) if section else iter(())
    lines = (written.count("\n", 0, found.start()) + 1 for found in kinds)
    placed = [(rule, next(lines, None)) for rule in rules]
    return [Limit(describe(rule), config.path, line, (rule,)) for rule, line in placed if not rule.sentence]


class _Cache(Struct):
    key: str
    limits: list[Limit]


def _remembered(home: Home, soul: str) -> list[Limit]:
    """Loading the readers takes longer than a start may, so their result is kept until anything changes."""
    key = _cache_key(soul)
    cache = CacheFile(home, "limits.read.json", _Cache)
    kept = cache.read()
    if kept and kept.key == key:
        return [replace(limit, source=home.soul) for limit in kept.limits]
    # The starter has no rule, and reading it would double the very first start.
    limits = [] if soul == read_text(_STARTER, ignore) else soul_limits(soul, home.soul)
    cache.write(_Cache(key, [replace(limit, source=Path()) for limit in limits]))  # the home may be moved
    return limits


def _cache_key(soul: str) -> str:
    return f"{_CACHE_FORMAT} {readers_version()} {len(soul)} {zlib.crc32(to_bytes(soul))}"


def says_the_same(one: str, other: str) -> bool:
    return _bare(one) == _bare(other)


def _bare(text: str) -> str:
    return " ".join(text.replace("*", "").casefold().split()).rstrip(".")


def _find(sentence: str, soul: str) -> tuple[int, int] | None:
    """Where the soul says this, whatever its case, emphasis and line breaks."""
    words = [word for word in re.finditer(r"\S+", soul) if word[0].strip("*")]
    bare_words = [word[0].replace("*", "").casefold() for word in words]
    wanted = _bare(sentence)
    at = " ".join(bare_words).find(wanted)
    if at < 0 or not wanted:
        return None
    ends = list(accumulate(len(word) + 1 for word in bare_words))
    first, last = bisect_right(ends, at), bisect_right(ends, at + len(wanted) - 1)
    return words[first].start(), words[last].end()
