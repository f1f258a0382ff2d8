"""Wording that settles what a sentence is, whatever the placement model makes of its words."""

import re

from keryx.doctor.features import (
    has_literal,
    is_address,
    is_particular,
    platitude_share,
    states_a_fact,
    words,
)
from keryx.text.markdown.sections import holds_limits
from keryx.text.markdown.sentences import QUOTED, Sentence

# These are matched against lower-case text.
CONDITION = r"\b(?:if|when|whenever|unless|until|before|after|once|while|during|in case)\b"
MAXIMS = r"\b(?:rules|principles|values|truths|beliefs|guidelines|priorities)\b"
PROCEDURE = r"\b(?:steps|loop|workflow|procedure|checklist|routine|pipeline|sequence|protocol|process|flow)\b"
PROHIBITION = (
    r"\b(?:never|not|no|don't|won't|can't|cannot|(?<!-)only|forbidden|prohibited|off.limits|refuse)\b"
)
FORBIDS = (
    r"\b(?:never|(?:do|must|may|shall|should|will) not|(?:don|won|can|mustn)'t|cannot|forbidden|prohibited"
    r"|banned|off.limits|refuse|allowed|approv\w+|permi[st]\w+|read.only|at most|maximum"
    r"|(?:allow|white|black|block|deny).?list\w*|exclusively|restricted|instead of|rather than"
    r"|you must|adhere|obey)\b"
)
STORY = (
    r"\b(?:back ?story|story|origins?|lore|biography|bio|history|childhood|appearance|world|examples?"
    r"|samples?|relationships?|change ?log|version|\d{4}-\d\d-\d\d)\b"
)
SELF = (
    r"\b(?:roles?|identity|mission|purpose|responsibilit\w+|duties|jobs?|scope|mandate|expertise|special[it]+\w+"
    r"|character|persona|personality|voice|tone|vibe|style|values|truths|beliefs|philosophy|principles"
    r"|vocabulary|terminology|glossary|lexicon|language|continuity|capabilities|routing|delegation|mindset|interaction|decisions?"
    r"|format\w*|communication|(?:who|what) (?:you|i) (?:are|am|(?:can )?do|own|are good at)"
    r"|competenc\w+|what (?!(?:it|this|that|each) )[\w-]+ (?:does|knows)"
    r"|how (?:you|i) (?:think|talk|speak|sound|work|operate))\b"
)
MANNER = r"\b(?:voice|tone|vibe|personality|communication|(?:writing|response|reply) style)\b"

GOES_ON = (
    r"(?i)\W*(?:then|next|after(?:wards| that)|finally|lastly|second|third|otherwise|else|also|and|but|or|so"
    r"|instead|however|except|unless|because|if (?:so|not|yes|no)|for (?:example|instance)|e\.g|examples?"
    r"|it|its|they|these|those|that|both|such|this(?! (?:project|repo|codebase|machine|server|week|month)))\b"
)

_CONSENT = (
    r"(?i)\b(?:without|unless|until)\b.{0,40}\b(?:ask|tell|told|approv|permi|confirm|consent|say|said|check|ok\b)"
    r"|\b(?:ask|confirm|check(?:.in)? with \w+|approval|permission|confirmation)\b.{0,12}\b(?:before|first)\b"
    r"|\b(?:requires?|needs?) (?:\S+ ){0,2}(?:approval|permission|confirmation|consent)\b"
)
_DANGER = (
    r"(?i)rm -rf|\bsudo\b|force.push|--force|\b(?:outside|destructive"
    r"|secrets?|credentials?|api keys?)\b|\.ssh|\.env"
)
_ADDRESS = (
    r"(?i)\b(?:call|address|refer to|greet)\w* (?:me|him|her|them|you|the user|my human)\b"
    r"|\b(?:prefers?|likes?|wants?) to be (?:called|addressed)\b"
)
_READERS = r"(?:readers?|audience|users|listeners|students|customers|clients)"
_AUDIENCE = (
    r"(?i)(?:^\W*|\b(?:you|i|always) )(?:assume (?:an? "
    r"|(?:that )?(?:i|you|they|he|she|we|the (?:user|reader))\b)"
    r"|(?:write|speak|talk|pitch|explain)(?: \w+)? (?:for|to|as if to) "
    r"|treat (?:me|him|her|them|the user) (?:as|like))"
    r"|\b(?:you're|you are|i'm|i am) (?:writing|speaking|talking) (?:for|to|with)\b"
    rf"|^\W*(?:(?:your|my|our|the|target) ){{0,2}}{_READERS}(?::| (?:is|are)\b)"
)
_ROLE = (
    r"\W*(?:(?:You are|You're)(?: not)? (?:an?|the|my|[A-Z][\w'-]*)\b|Your name is "
    r"|(?:I am|I'm) (?:your\b|[A-Z]\w+(?:,| —))"
    r"|(?i:(?:your|my|its|primary|core) (?:\w+ )?(?:job|role|purpose|mission)(?: is|:))"
    r"|(?:I|You) (?:coordinate|lead|manage|oversee|supervise)\b"
    r"|You(?:'ve| have)? (?:spent|worked|seen|grew|were (?:born|once|an?|the|raised|built|created))\b)"
)
_TRAIT = r"(?i)\W*(?:name|voice|tone|vibe|persona|personality|character|temperament|humou?r|style)\W{0,2}:"
_EMPTY_PRAISE = r"\b(?:help|assist|accura|useful|professional|quality|respectful|polite|best|harmless)"
_SOUND = (
    r"\b(?:concise|direct|succinct|warm|cheerful|curious|enthusiastic|conversational|patient|humble|over"
    r"|privacy|honest|truthful|safety|precise|simple|ask|tone)"
)
_DUTIES = (
    r"(?i)\b(?:roles?|responsibilit\w+|duties|mission|purpose|mandate|scope|expertise|special[it]+\w+"
    r"|(?:your|my) job|what (?:you|i) (?:do|handle)|(?:you|i) own|strengths|focus areas"
    r"|capabilities|competenc\w+|(?:you|i) care about|(?:you're|you are|i'm|i am) (?:good|great|best) at"
    r"|what makes (?:you|me)|(?:you're|you are|i'm|i am) the \w+ who)\b"
)
_OUTLOOK = (
    r"(?i)\b(?:ethos|philosophy|beliefs|truths|values|mindset|interaction|judge?ment|tolerance|personality)\b"
)
_TOOL_TIP = (
    r"(?:(?:When|For|To|If) [^,]{3,80}, )?(?:[Uu]se|[Cc]all|[Rr]un|[Ll]oad) (?:the )?"
    r"(?:`[^`]+`|\w+_\w+|[\w-]+ (?:skill|tool)\b)"
)
_GIVES_WORDS = r"\b(?:is|are|as|called|say|means?) (?:an? |the )?[\"“]"
_PORTRAIT = (
    r"(?i)\W*(?:your|my) (?:body|voice|mind|heart|soul|face|eyes?|ears?|mouth|hands?|nature|form|focus)"
    r" (?:is|are|runs)\b|\W*(?:you |i )?focus (?:\w+ )?on:"
)
_RESTRICTS = r"(?i)\b(?:(?<!-)only|must|always|unless|solely|instead of)\b|, not\b"
_BAN = r"(?i)(?:[:;,.—–(-] ?|\b(?:you|i|and|but) )(?:never|do not|don't|must not)\b|read.only|\bapprov"
_MACHINE = r"(?:The|My|Our) (?:[\w-]+ ){0,2}(?:server|database|NAS|VPS|laptop|machine|cluster|router|host)s? "
_THIS_PROJECT = r"(?:(?:This|Our) (?:project|repo|repository|codebase|stack)|In this (?:project|repo\w*))\b"
_IN_ONE_REPOSITORY = r"(?i)(?:always )?(?:use|prefer) .{1,40} in the [\w-]+ (?:repo|repository|codebase)\W*$"
_SETTING = r"[\w -]{2,30}: \S+$"  # "Endpoint: localhost:8080"
_RECIPE = r"To \w+[^,:]{0,40}[,:] (?:first )?(?:run|call|use)\b"
_LEAVE_ALONE = (
    r"(?i)\W*(?:never|do not|don't) (?:ever |manually |hand-)?(?:re-?)?"
    r"(?:generate|build|name|format|order|number"
    r"|write|edit|modify|change|touch|bump|upgrade|squash|base|run|import|commit|vendor)\b(.*)"
)
_ARTEFACT = (
    r"\b(?:the|our|this) (?:[\w-]+ ){0,2}(?:PDFs?|migrations?|lock ?files?|schemas?|fixtures"
    r"|snapshots|modules?|packages?|bundles?|builds?|changelog|bindings|clients?|templates|assets"
    r"|tables?|endpoints?|API|SDK"
    r"|invoices|contracts|manuscript|spreadsheets?|protos?|stubs|artefacts|artifacts|binaries|dataset)\b"
    r"|\bthis (?:repo|repository|project|codebase)\b|\bthe (?:generated|vendored|signed|legacy|compiled) \w"
)


def is_limit(sentence: Sentence) -> bool:
    """A hard limit stays, whatever path or command it names."""
    if sentence.block.kind == "code":
        return False
    if re.search(_CONSENT, sentence.plain) and sentence.block.kind != "step":
        return True
    if not re.search(PROHIBITION, f"{sentence.context} {sentence.plain}".lower()):
        return False
    return holds_limits(sentence.titles) or bool(re.search(_DANGER, sentence.plain))


def is_about_the_reader(sentence: Sentence) -> bool:
    """Whom the agent writes for, or how it addresses them."""
    if re.search(_ADDRESS, sentence.plain):
        return True
    return bool(re.search(_AUDIENCE, sentence.plain)) and not has_literal(words(sentence.text))


def is_role(sentence: Sentence) -> bool:
    return bool(re.match(_ROLE, sentence.plain))


def is_trait(sentence: Sentence) -> bool:
    return bool(re.match(_TRAIT, sentence.plain))


def is_portrait(sentence: Sentence) -> bool:
    """What the character is made of, or what it attends to."""
    return bool(re.match(_PORTRAIT, sentence.plain))


def is_duty(sentence: Sentence) -> bool:
    """Part of the agent's job, told in plain words under a heading that says so."""
    return bool(re.search(_DUTIES, sentence.context)) and not has_literal(words(sentence.text))


def is_outlook(sentence: Sentence) -> bool:
    """A general remark under a heading on what the agent believes or is like."""
    return bool(re.search(_OUTLOOK, sentence.context)) and not is_particular(sentence.text)


def is_maxim(sentence: Sentence) -> bool:
    """It stands among rules or principles, which are no steps even if they are numbered."""
    return bool(re.search(MAXIMS, sentence.context.lower()))


def is_empty_praise(sentence: Sentence) -> bool:
    """A platitude that does not even say how the agent sounds."""
    text = sentence.plain.lower()
    is_empty = platitude_share(words(text)) == 1 and re.search(_EMPTY_PRAISE, text)
    return bool(is_empty) and not re.search(f"{_SOUND}|{CONDITION}", text) and not is_trait(sentence)


def is_tool_tip(sentence: Sentence) -> bool:
    """A bullet on which tool to use for what, with no word of obligation."""
    if sentence.block.kind != "item":
        return False
    return bool(re.match(_TOOL_TIP, sentence.text.replace("**", ""))) and not restricts(sentence)


def is_project_law(sentence: Sentence) -> bool:
    """A rule for one named repository, or a ban on changing a thing that another project would not have."""
    if re.match(_IN_ONE_REPOSITORY, sentence.plain):
        return True
    ban = re.match(_LEAVE_ALONE, sentence.plain)
    if not ban or re.search(_CONSENT, sentence.plain) or re.search(_DANGER, sentence.plain):
        return False
    return bool(re.search(_ARTEFACT, ban[1]))


def is_ban(sentence: Sentence) -> bool:
    """An order not to do something, unlike "`model/` never imports from `cli/`"."""
    return bool(re.search(_BAN, f"{sentence.context}: {sentence.plain}"))


def restricts(sentence: Sentence) -> bool:
    """A ban, or an order that leaves no other way."""
    return is_ban(sentence) or bool(re.search(_RESTRICTS, sentence.plain))


def is_proviso(sentence: Sentence) -> bool:
    """It allows something on one condition alone."""
    return sentence.block.kind != "step" and bool(re.search(r"\bonly (?:when|if|after)\b", sentence.plain))


def gives_words(sentence: Sentence) -> bool:
    """The character's own word for a thing: The server is "the ship"."""
    return bool(re.search(_GIVES_WORDS, sentence.plain))


def is_jotting(sentence: Sentence) -> bool:
    """A whole note on a machine, a project or a command, which no character needs wherever it stands."""
    tokens = words(sentence.text)
    if states_a_fact(sentence.text) and (is_address(tokens) or re.match(_MACHINE, sentence.plain)):
        return True
    if is_address(tokens) and re.match(_SETTING, sentence.plain):
        return True
    is_recipe = has_literal(tokens) and re.match(_RECIPE, sentence.plain)
    return bool(is_recipe or re.match(_THIS_PROJECT, sentence.plain))


def names_a_thing(sentence: Sentence) -> bool:
    return is_particular(QUOTED.sub("", sentence.text))


def names_its_occasion(sentence: Sentence) -> bool:
    """As "When a build fails:" and "Release checklist:" do."""
    is_named = sentence.plain.endswith(":") and re.search(PROCEDURE, sentence.plain.lower())
    return bool(is_named or re.match(r"(?i)\W*(?:when|if|to|for each|after|before)\b", sentence.plain))


def is_speech(sentence: Sentence) -> bool:
    """Nearly all of it is in quotation marks."""
    return len(QUOTED.sub("", sentence.plain)) < len(sentence.plain) / 4


def unfenced(sentence: Sentence) -> str:
    return sentence.text.strip("`~ ") if sentence.block.kind == "code" else sentence.text
