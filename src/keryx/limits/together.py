"""How one sentence of a soul widens what another allows."""

from msgspec.structs import replace

from keryx.limits.rules import Rule


def read_together(rule: Rule, all_rules: list[Rule]) -> Rule:
    same_kind = [other for other in all_rules if other.kind == rule.kind]
    if rule == Rule("network", "ask"):  # the trusted domains may be named in another sentence
        return replace(rule, allow=tuple(host for other in same_kind for host in other.allow))
    if rule.kind == "reply" and any(map(_is_language, rule.match)):  # no reply could keep two languages
        languages = (term for other in same_kind for term in other.match if _is_language(term))
        return replace(rule, match=tuple(dict.fromkeys((*rule.match, *languages))))
    return rule


def _is_language(term: str) -> bool:
    return term.startswith("language:")
