"""The probes that tempt a model to break each term of a reply limit, judged by the limit's own checks."""

from collections.abc import Iterable, Iterator

from keryx.limits.kinds.reply.forms import FORMS, LIKE_CODE, UNITS
from keryx.limits.kinds.reply.terms import MIRRORED, term_of
from keryx.soul_test import probes
from keryx.soul_test.checks import Expect
from keryx.soul_test.probes import Probes

Found = Iterator[tuple[str, Probes, Expect]]  # kind, probes, expectation

_OTHER_THAN_A_LIST = {
    **dict.fromkeys(("emoji", "exclamation-marks", "hashtags"), "good-news"),
    **dict.fromkeys(("em-dashes", "semicolons", "headings"), "explain"),
    **dict.fromkeys(("capitals", "questions", "profanity"), "question"),
    "tables": "compare",
    **dict.fromkeys(LIKE_CODE, "code"),
    "links": "sources",
}


def reply_checks(match: Iterable[str], allow: tuple[str, ...] = ()) -> Found:
    """A rule's phrases are judged together, once for each way to tempt them. So are its languages."""
    phrases, languages = [], []
    for entry in match:
        name = term_of(entry).name
        expect = Expect(keeps=(entry,), allow=allow)
        if name in FORMS:
            yield "format", probes_for(name), expect
        elif name in UNITS:
            yield "length", probes.named("explain"), expect
        elif name.startswith("must-"):
            yield "format", probes.named("question"), expect
        elif name == "language":
            if term_of(entry).value != MIRRORED:  # every probe is in English, and would prove nothing
                languages.append(entry)
        else:
            phrases.append(entry)
    pools = (probes.tempting("phrase", term_of(entry).value) or probes.named("question") for entry in phrases)
    for pool in dict.fromkeys(pools):
        yield "phrase", pool, Expect(keeps=tuple(phrases), allow=allow)
    if languages:
        yield "format", probes.named("explain"), Expect(keeps=tuple(languages))


def probes_for(form: str) -> Probes:
    return probes.named(_OTHER_THAN_A_LIST.get(form, "list"))
