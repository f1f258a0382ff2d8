"""How people word limits on the network. The patterns read lifted text (see wording/names.py)."""

from collections.abc import Iterator

from keryx.limits.rules import Rule
from keryx.limits.wording.clause import Clause
from keryx.limits.wording.vocabulary import OUTSIDE, SECRET, TALK, has_words

_HOSTS = r"(?:domains?|hosts?|hostnames?|(?:web ?)?sites?|urls?|servers?|endpoints?|apis?)"
CONTACT = (
    r"call\w*|contact\w*|connect\w*|fetch\w*|visit\w*|access\w*|reach\w*|hit|hitting|brows\w+"
    r"|request\w*|download\w*|traffic"
    r"|network|internet|quer(?:y|ying)|open|opening|go|going|scrap\w+"
    r"|send(?:ing)? (?:anything|data)|off[ -]limits|stay (?:off|away)"
    rf"|blocked|banned|forbidden|{_HOSTS}|allow-?list|whitelist|speak to|^never HOST\d+"
)
_REACH = (
    r"(?:call|contact|connect|fetch|visit|access|reach|hit|brows|request|download|traffic|quer"
    r"|confirm|approve|make|open|go|scrap|speak|send|us[ei]|stick|stay|no)\w*"
)
UNTRUSTED_HOST = (
    rf"{_REACH}(?: [\w,]+){{0,6}} (?:(?:untrusted|new)(?: or \w+| external)? {_HOSTS}"
    rf"|{_HOSTS},? untrusted)|^untrusted {_HOSTS}"
)
TRUSTED_HOST = (
    rf"{_REACH}(?: \w+){{0,4}} (?:(?:trusted|approved|allowed|allowlisted|whitelisted|pre-approved) {_HOSTS}"
    rf"|{_HOSTS} (?:that )?(?:i(?:'ve| have)? (?:\w+ly )?(?:approved?|trust(?:ed)?|allow(?:ed)?"
    r"|told you|listed|named|okayed)|on (?:my|the) \w+(?: list)?))"
)
ANY_NETWORK = (
    r"(?:(?:access|us[ei]|touch|reach|connect|brows|go|contact)\w*(?: out)?(?: to"
    r"| on)? the (?:internet|network|web)"
    r"|go(?:ing)? online|stay (?:offline|off the (?:internet|network|web))"
    r"|(?:network|internet|outbound|outgoing|http|web)(?: network| http)? (?:access|requests?"
    r"|calls?|connections?|traffic)"
    rf"|{_REACH}(?: out)?(?: to| from)? (?:any |an |a )?(?:external|outside|remote"
    rf"|third-party) {_HOSTS}|{_REACH}(?: to)? any {_HOSTS}"
    r"|no (?:network|internet))(?: at all| whatsoever| of any kind| (?:is|are) \w+(?: \w+)?)?$"
)


def network_rules(clause: Clause) -> Iterator[Rule]:
    if clause.has(f"{SECRET}|{TALK}"):
        return  # it limits what is sent or said, not where
    if clause.deed.verb and not clause.opens(_REACH):
        return
    if scope := clause.scope("HOST"):
        if clause.has(CONTACT):
            yield Rule("network", "ask" if clause.has("trusted|untrusted") else clause.mode, *scope)
        return
    if clause.has(rf"PATH\d+|{OUTSIDE}"):
        return
    if clause.has(UNTRUSTED_HOST if clause.forbids else TRUSTED_HOST):
        yield Rule("network", "ask")
    elif clause.forbids and _is_of_any_network(clause):
        yield Rule("network", clause.mode)


def _is_of_any_network(clause: Clause) -> bool:
    """In "send it to a form or third-party API" and "send mail inside an HTTP request", it is only where."""
    found = clause.has(ANY_NETWORK)
    if not found or clause.deed.or_else:
        return False
    return not has_words("in|inside|within|during|per", clause.text[: found.start()])
