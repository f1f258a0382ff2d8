"""The rules that can be spotted in a sentence."""

from keryx.limits.reading import Coverage
from keryx.limits.spotting.deeds import deed_rules
from keryx.limits.spotting.disclosure import private_rules, secret_rules
from keryx.limits.spotting.names import name_rules
from keryx.limits.spotting.places import place_rules
from keryx.limits.spotting.replies import reply_rules
from keryx.limits.spotting.scopes import spans
from keryx.limits.wording.clause import Vicinity


def with_spotted(reading: Coverage, sentence: str, around: Vicinity, lead: str) -> Coverage:
    """Add the kinds of rule that the grammar missed. Spotting cannot tell which words it covers.

    `sentence` is lifted. `lead` is the line that it continues, if any, in lower case.
    """
    if reading.rules and not reading.uncovered:
        return reading
    known = {rule.kind for rule in reading.rules}
    spotters = deed_rules, name_rules, place_rules, secret_rules, private_rules, reply_rules
    spotted = [rule for span in spans(sentence, around, lead) for spot in spotters for rule in spot(span)]
    added = [rule for rule in spotted if rule.kind not in known]
    return Coverage([*reading.rules, *added], reading.uncovered if known else [sentence])
