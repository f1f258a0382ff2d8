"""Whether a sentence describes the user. Words alone cannot tell: "Ada hates jargon" may be the agent."""

import re
from collections.abc import Sequence

from keryx.doctor.signs import is_role, names_a_thing
from keryx.text.markdown.sentences import Sentence

_THE_USER = r"(?:(?:[Tt]he|[Yy]our|[Mm]y) (?:user|human|owner|operator|boss)|User)"
_PERSONAL = (
    r"(?:prefers|likes|dislikes|loves|hates|enjoys|values|appreciates|lives|works (?:at|as|in|from|on|best)"
    r"|speaks|studies|owns|tends to|is based|was born|does(?:n't| not) like)\b"
)
_STATE = rf"(?:{_PERSONAL}|(?:is|has|was|wants|runs|uses|thinks|knows|cares|needs|manages|gets)\b)"
_OFTEN = r"(?:(?:also|often|usually|really|strongly|generally) )?"
_AGENT = r"(?:[Yy]ou are|[Yy]ou're|I am|I'm|[Yy]our name is|^Name:) ((?:[A-Z][\w-]+ ?){1,3})"
_SERVED = (
    r"\b([A-Z][a-z]+)'s (?:\w+ ){0,2}(?:assistant|agent|partner|coach|right hand|life|behalf)"
    r"|\b(?:[Aa]sk|[Tt]ell|[Hh]elp|[Rr]emind|assistant (?:to|for)|(?:talk|work)s? (?:to|with|for))"
    r" ([A-Z][a-z]+)\b(?! [A-Z])"
    r"|\b(?:assistant|agent|companion)(?: \w+)? (?:to|for|of) ([A-Z][a-z]+)\b"
    r"|\b(?:[Ww]hen|[Ii]f|unless|until) ([A-Z][a-z]+) (?:asks|says|tells|wants)\b"
)
_HEADING = (
    rf"(?i)^\W*(?:(?:about|know(?:ing)?) )?{_THE_USER}(?:'s)?(?: (?:profile"
    r"|context|preferences|info\w*|background))?"
    r"\W*$|^\W*who (?:you|i)(?:'re|'m| are| am)? (?:work(?:ing)? (?:for|with)|serv(?:e|ing)|help(?:ing)?)\b"
)
_OWN_LIFE = (
    r"\bI (?:live in [A-Z]|work (?:as an? |at [A-Z]))|\bI(?:'m"
    r"| am) (?:based in [A-Z]|(?:an? )?\d\d.years?.old)"
    r"|^My (?:wife|husband|partner|son|daughter|kids|children|birthday|time ?zone|employer)\b"
    r"|^I(?:'m| am) (?:allergic|vegan|vegetarian)\b"
)
_ORDER = (
    r"(?i)\b(?:you|your|i|never|always|don't)\b"
    r"|(?:^|[:;,—–-] )(?:treat|talk|speak|write|assume|be|keep|ask|tell|give|match|use|help|push|remind)\b"
)
_I_AM_THE_AGENT = (
    r"(?m)^\W*(?:I am|I'm) (?:your\b|[^.\n]{0,50}\b(?:assistant|agent|AI|\w*bot|companion)\b)"
    r"|^I (?:\w+ ){1,3}your?\b(?! to\b)"
)
_PREFERENCE = (
    r"(?i)\W*(?:(?:when(?:ever)?|if) I (?:ask for|ask about|want|need|request|say)\b[^,]{1,50},"
    r" (?:always )?(?:use|default to|assume|I mean|write it in|give (?:it|them) (?:to me )?in|make it)\b"
    r"|I (?:\w+ly |always )?(?:prefer|use|like|want|write in|code in)\b(?! you\b)"
    r"|(?:default to|(?:always )?use) [^.]{1,40} (?:for|in) (?:all )?my\b|my (?:preferred|favou?rite)\b)"
)
_CHOICE = r"(?i)\b(?:metric|imperial|celsius|fahrenheit|tabs|spaces|\d\d-hour|euros|dollars|pounds|grams)\b"


class Subjects:
    """Who is who in one soul: the names of its people, and whether "I" is the agent or the user."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        text = "\n".join(sentence.plain for sentence in sentences)
        agent = {word for name in re.findall(_AGENT, text, re.MULTILINE) for word in name.split()}
        names = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text)) - agent
        self._served = {"".join(groups) for groups in re.findall(_SERVED, text)} - agent
        described = set(re.findall(rf"\b([A-Z][a-z]+) {_OFTEN}{_PERSONAL}", text)) & names
        self._people = self._served | described
        # A soul told in the third person calls the agent "she", or by name.
        self._has_own_voice = bool(re.search(r"\b(?:[Yy]ou|I)\b", text))
        self._tells_the_agent = any(is_role(s) and s.plain.startswith("You") for s in sentences)
        in_first_person = sum(bool(re.match(r"I\b", sentence.plain)) for sentence in sentences)
        says_i = re.search(_I_AM_THE_AGENT, text) or in_first_person > max(2, len(sentences) / 3)
        self.agent_says_i = bool(says_i) and not self._tells_the_agent

    def about_user(self, sentence: Sentence) -> bool:
        if re.search(_OWN_LIFE, sentence.plain) or self.surely_about_user(sentence):
            return True
        return self._has_own_voice and _describes(sentence, ["He", "She", *sorted(self._people)])

    def surely_about_user(self, sentence: Sentence) -> bool:
        """A character has a life too, and people in it. This takes only those whom the agent works for."""
        if _describes(sentence, [_THE_USER, *(sorted(self._served) if self._has_own_voice else [])]):
            return True
        if not self.agent_says_i and re.match(_PREFERENCE, sentence.plain):
            return names_a_thing(sentence) or bool(re.search(_CHOICE, sentence.plain))
        if self.user_says_i(sentence) and re.search(_OWN_LIFE, sentence.plain):
            return True
        about = re.fullmatch(r"\W*(?:About|Who) ([A-Z][a-z]+)(?: \w+)?\W*", sentence.context)
        under_user = re.search(_HEADING, sentence.context) or (about and about[1] in self._people)
        return bool(under_user) and not re.search(_ORDER, sentence.plain)

    def user_says_i(self, sentence: Sentence) -> bool:
        """Whether it starts with "I" or "my" in a soul that calls the agent "you"."""
        return self._tells_the_agent and bool(re.match(r"(?:I|My)\b", sentence.plain))


def _describes(sentence: Sentence, subjects: Sequence[str]) -> bool:
    opening = rf"(?:{'|'.join(subjects)})(?: [A-Z]\w+)?(?:'s (?:\w+ ){{1,2}}is\b| {_OFTEN}{_STATE})"
    if not re.match(opening, sentence.plain):
        return False
    return not re.search(r"(?i)\b(?:you|your|i|me)\b", sentence.plain)
