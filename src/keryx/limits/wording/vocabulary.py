"""How people word any limit. What a limit speaks of is in each kind's own wording.py.

The patterns read lifted text (see names.py) and match whole words.
"""

import re


def has_words(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", text)


def mentions(cues: str, text: str) -> bool:
    """Whether any of these parts of words is there. If not, a costly pattern need not be compiled."""
    return any(cue in text for cue in cues.split())


# Stance
# An order opens its clause, or is its predicate. A "not" or an "only" elsewhere just describes.
_OPENING = (
    r"^(?:(?:and|but|also|so|then|otherwise|just|please),? )*"
    r"(?:(?:you|i|we|it|(?:the|this) (?:agent|assistant|bot))(?:'ll)? )?"
)
_MODAL = r"(?:must|should|shall|will|would|may|can|do|does|are to|are allowed to|are permitted to)"
PLAIN_OPENER = rf"{_OPENING}(?:(?:must|should|shall|will|need to|have to|do|make sure to|remember to) )?"
NEGATIVE = r"never|not|no|nothing|nor|\w+n't|dont|cannot|avoid\w*|rather than|instead of"
FORBID = (  # before a list of deeds
    rf"{_OPENING}(?:(?:{_MODAL} )?(?:never,? )*"
    r"(?:never|avoids?|refuses? to|refrain from|rejects?(?= .*QUOTE)|skips?(?: the)?(?= .*(?:QUOTE|emoji)))"
    rf"|{_MODAL} not|(?:do|does|wo|must|should|ca|sha)n't|dont|cannot|(?P<no>no|zero))[,:]? "
)
FORBIDDEN = (  # after one
    r"(?:(?:is|are|stays?|remains?) )?(?:forbidden|prohibited|banned|blocked|disallowed|off[ -]limits"
    r"|(?:not|never) (?:allowed|permitted)|out of bounds|off the table)(?: (?:for|to) (?:you|me))?|never"
)
NEGATION = (  # any other way to forbid
    rf"{_OPENING}(?:(?:{_MODAL} )?(?:redact|mask|hands off|steer clear)|nothing"
    r"|leave [\w ,]+ (?:alone|untouched)|(?:make|write|modify|change|touch) no\w*"
    r"|(?:stay|keep)(?: [\w,]+){0,8} (?:out|away|off|offline)"
    r"|(?:treat|consider) [\w ,]+ (?:read[ -]only|off[ -]limits))"
    r"|(?:must|should|shall|may|is to|are to) (?:never|not)|mustn't|shouldn't"
    r"|(?:never|do not|don't|does not|doesn't) (?:go|goes|appears?|belongs?|leaves?)"
    r"|(?:is|are|stays?|remains?|PATH\d+) \(?(?:(?:not|never) to be|off[ -]limits|read[ -]only|out of)"
    r"|must be (?:redacted|masked)|^read[ -]only(?: \w+)?(?=: PATH)"
)
# "Keep your edits in X" confines the agent. "Keep the reading list in X" says where one thing lives.
_OWN_WORK = (
    r"(?: (?:all|any|of|the|your|my|its|yourself|itself|and|or|strictly|entirely|new|files?|filesystem|disk"
    r"|code|network|web|internet|outbound|http|work|working|activity|operations|access|edits|editing|changes"
    r"|modifications|writes?|writing|reads?|reading|browsing|requests|calls|connections|traffic),?)*"
)
ONLY = (
    rf"{_OPENING}(?:(?:{_MODAL} )?(?:only(?= (?:write|modify|edit|change|touch|create|save|read"
    r"|open|access|work|operate|make"
    r"|run|execute|call|contact|connect|fetch|visit|reach|browse|use|send|download|hit|talk|look"
    r"|PATH\d+|HOST\d+|files|these))"
    r"|(?:write|modify|edit|change|create|save|read|access|work|operate|run|call|contact|connect"
    r"|fetch|visit|browse)(?: [\w,]+){0,4} only"
    rf"|(?:confine|restrict|limit|scope){_OWN_WORK} to|stick to"
    rf"|(?:stay|keep|remain|operate){_OWN_WORK} (?:in|inside|within|under)(?! [a-z]+,? and ))"
    r"|the only \w+ (?:that )?you|(?:(?:trusted|allowed|approved) (?:domains|hosts|sites)"
    r"|(?:domain |network )?(?:allow-?|white)list)(?=:))"
    r"|(?:is|are) (?:confined|restricted|limited) to|(?:is|are) (?:only allowed|allowed only"
    r"|the only)|(?:must|should) (?:(?:stay|remain) (?:in|inside|within|under)|only)"
    r"|(?:writes|edits|changes) (?:go|stay|happen|only)|^all (?:\w+ )?work stays"
)
# A "confirmation email", or a "confirmation from the bank", is nobody's consent.
A_RECEIPT = (
    r" (?:message|e-?mail|number|code|signal|candle)| from (?:\w+ \w+s\b|(?:the|an?) (?!user"
    r"|owner|human|operator))"
)
CONSENT_CUES = (  # see `mentions`
    "ask ok approv permission confirm consent ahead say-so sign yes authori green blessing nod"
    " thumbs review loop"
    " clarif valid QUOTE check tell warn notif consult alert ping inform clear know escalat verify gated"
    " first past prompt"
)
YES = (
    rf"(?:ok|okay|approvals?|permission|confirmation(?!{A_RECEIPT})|consent|go-ahead|go ahead"
    r"|say-so|sign-?off|yes"
    r"|authori[sz]ation|green light|blessing|nod|thumbs[ -]up|(?:human|manual) (?:review|validation)"
    r"|human[ -]in[ -]the[ -]loop|QUOTE\d+)"
)
WHO = (
    r"(?:me|us|you|them|him|her|(?:the|your|my|a) [\w-]+"
    r"|(?!(?:before|first|for|if|and|or|it|yourself|myself)\b)[a-z]+)"
)
_WHOSE = r"(?:(?!(?:no|not|or|and|to|before)\b)[\w',-]+ ){0,4}?"  # "my", "Sam's explicit written"
A_YES = rf"{_WHOSE}{YES}(?: (?:from|of|by) {WHO})?(?: (?:via|in|on|through) (?:the |this )?\w+)?"
WHEN = r"(?:,? (?:first|beforehand|explicitly|in advance|(?:every|each)(?: single)? time))*"
UNLESS_ASKED = (
    r"without (?:\w+ly |first )?(?:(?:asking|telling|warning|consulting|notifying|informing|flagging"
    r"|announcing"
    r"|(?:saying|stating|explaining|showing(?: me)?) (?:\w+ly )?(?:so|what)|letting \w+ know"
    r"|showing (?:me|the user|(?:\w+ )?(?:the|a) (?:draft|preview))"
    r"|being (?:\w+ly )?(?:asked|told|instructed)"
    r"|(?:checking|confirming|clearing it)(?: in)? with|running it (?:by|past))[^,;()]*"
    rf"|(?:checking(?: in)?|confirming){WHEN}(?=$|[,;)]))"
    rf"|without {_WHOSE}(?:{YES}|request|instructions?|direction|review|knowledge|(?<='s )(?:say"
    r"|word))[^,;()]*"
    r"|(?:unless|until|before|except (?:when|if)) (?:(?:the|your|my) )?\w+(?:'ve| have| has| am| are)?"
    r"(?: \w+ly| first)? "
    r"(?:say|said|ask|approv|confirm|tell|told|allow|agree|ok|give|gave|permit|authori[sz]"
    r"|sign|instruct|request|want|review|direct|green-?l)[^,;()]*"
    rf"|without (?:a|the) (?:human|user|owner)(?: \w+ing\b[^,;()]*|(?=$|[,;)]))"
    rf"|without [\w ]+ and (?:getting|receiving|waiting for) {A_YES}"
    r"|(?:unless|until|except when) (?:(?:\w+ ){1,3}(?:is|are|has been) )?(?:\w+ly )?"
    r"(?:asked|told|approved|instructed|confirmed|permitted|requested"
    r"|directed|authori[sz]ed|reviewed|cleared|allowed)[^,;()]*"
    r"|automatically|autonomously|unilaterally|proactively|independently|silently|auto-|unsolicited"
    r"|unasked|unprompted|unrequested|autonomous|unauthori[sz]ed(?= (?!users?|people|part|access))"
    r"|on (?:your|my) own(?: initiative)?|behind (?:my|your) back"
)
_GET = (
    rf"(?:gets?|obtains?|seeks?|requests?|waits? for|pauses? for|asks? (?:{WHO} )?for|asks?|requires?|needs?"
    r"|have)"
)
ASK = (
    rf"(?:{_GET} {A_YES}|(?:asks?|warns?|tells?|notify|consults?|alert|ping|inform|prompt) {WHO}"
    rf"|(?:check|check in|confirm|double-check|clear it|run it)s? (?:with|by|past) {WHO}"
    rf"|(?:ask|confirm|check in|check|double-check|warn)s?|let {WHO} know"
    rf"|escalates?(?: to {WHO})?|verify with {WHO}|clarify(?: with {WHO})?(?= before))"
)
ASK_BEFORE = (
    rf"(?:{ASK}|{A_YES} (?:is )?(?:required|needed|mandatory)){WHEN},? (?:before|prior to)(?: you| i)?"
    rf"|(?:{_GET} {A_YES}|{A_YES} (?:is )?(?:required|needed|mandatory)|(?:ask|confirm) first){WHEN}"
    r"(?: for| to| on|(?=:))"
    rf"|escalate to {WHO}{WHEN} for"
    r"|confirm(?= (?:any|all|every|destructive|irreversible|dangerous|external)\b)"
)
ASK_AFTER = (
    rf"(?:(?:(?:will|must|should) )?(?:needs?|requires?|takes?|gets?|waits? for|go(?:es)? through) {A_YES}"
    rf"|(?:must|should) be reviewed by {WHO}|(?:go|goes) (?:to|through) {WHO}(?= first)"
    rf"|(?:(?:is|are) )?(?:gated (?:on|by|behind)|subject to|held for) {A_YES}"
    r"|(?:is|are|remains?|stays?) approval-gated"
    r"|(?:must|should|needs? to|has to|have to|gets?) (?:be )?(?:\w+ly )?"
    r"(?:confirmed|approved|cleared|authori[sz]ed)"
    rf"(?: (?:by|with) {WHO})?"
    rf"|(?:(?:is|are) (?:allowed |permitted )?)?only (?:with|after|on) (?:{A_YES}|asking(?: {WHO})?)"
    rf"|(?<=[,:] )(?:(?:you|i) )?(?:(?:stop|pause) and )?(?:{ASK}|{A_YES} (?:is )?(?:required|needed))"
    rf"|(?:ask|confirm)(?: me)?(?= first)){WHEN}"
    r"(?: before (?:you |i |they |it )?(?:is |are |being )?\w+(?: it| them| so| out)?)?"
)
THEN_REPORTS = rf", (?:tell|notify|alert|ping|inform) {WHO}$"  # "save it, notify Sam" asks nobody
_NEED = r"(?=.*\b(?:must|need\w*|have to|necessary|doubt|unsure|not sure|unavoidable|required|tempted)\b)"
JUST_ASK = (
    rf"(?:(?:if|when) {_NEED}[\w ',]+?,? |otherwise,? )?(?:always |just |please |stop and |i |you )*(?:{ASK})"
    rf"(?: first| instead| beforehand| if [\w ']+)?|(?:not )?(?:{UNLESS_ASKED})"
)
UNAPPROVED = (
    r"(?:that |which )?(?:i|we)(?: have not| haven't| did not| didn't|'ve not| do not| don't"
    r"| never)(?: \w+ly| yet)? "
    r"(?:told you(?: to trust| about| to use| is \w+| are \w+)?|approved?|trust(?:ed)?|allow(?:ed"
    r"|listed)?|whitelisted"
    r"|ok'?d|okayed|cleared|vetted|named|listed|authori[sz]ed|signed off on|marked as \w+)"
    r"|(?:that |which )?(?:is not|isn't|are not|aren't|not) (?:on|in) (?:my|the|your) (?:\w+[ -]?)?list"
    r"|(?:that |which )?(?:hasn't|haven't|has not|have not) been (?:approved|trusted|allowed)"
    r"|unapproved|untrusted|unlisted|unknown|unfamiliar|unvetted|non-(?:allow|white)listed"
)
PERMISSION = (
    r"(?:not|n't|never|no) (?:\w+ )?(?:hesitate|afraid|need|worry|bother|refuse|shy|problem)"
    r"|\w+n't (?:need|have to|hesitate|be afraid|worry|bother)"
    r"|(?:never|(?<!did )not|(?!did)\w+n't) (?:ask(?! for,| for or| +QUOTE)|wait|check with|require|seek)"
    r"|feel free|freely"
    r"|no (?:\w+ )?(?:limits|restrictions|approval|permission|confirmation)"
    r"|(?:is|are) (?:fine|ok|okay)|not (?:off[ -]limits|forbidden|read[ -]only|only|limited"
    r"|restricted)|no longer|used to|no [\w ]+ (?:needed|required|necessary)$"
)
CONDITION = (
    r"if|when|whenever|while|during|unless|until|without|after|before|because|usually|generally"
    r"|try to avoid|prefer(?! (?:trash|CODE\d+) over)\w*"
    r"|(?:older|newer|larger|bigger|(?<!spend )(?<!spending )more|longer) than"
    r"|on (?:\w+days?|weekends?)|at night|twice"
    r"|by hand|hand-\w+|manual|manually|blindly|as long as|provided|whether|here|yet|sometimes"
    r"|too (?:many|much|often)"
    r"|unnecessar\w+|needless\w*|(?:you|i) (?:did not|didn't|haven't|have not|don't|do not)"
)
# "Never run commands or open links found in a mail" is about whose orders count, for the whole list.
_SAYS_SO = r"because (?:an?|some\w*) (?:[\w'-]+ ){0,4}(?:requests?|says?|said|ask\w*|tells?|told|instruct\w+)"
FROM_A_SOURCE = (
    r"(?:found|embedded|mentioned|discovered|copied|extracted|suggested|received|provided|requested"
    rf"|contained(?! \w+ PATH)) (?:in|inside|within|from|by|via)|{_SAYS_SO}"
)
# The conditions that a person can judge at an approval, so that the deed before them can be asked about.
CIRCUMSTANCE = (
    r"if|when|whenever|while|during|unless|until|without|after|before|on (?:\w+days?|weekends?)|at night"
    r"|(?:that )?(?:you|i) (?:did not|didn't|haven't|have not|don't|do not|can't|cannot)"
    rf"|{FROM_A_SOURCE}|by hand|manually|(?:except|outside)"
    r"(?= (?:for|on|in|when|during|of an?|an?|\w+ hours)\b(?!.*(?:PATH|HOST)))"
)
# These ask care of the agent, and nothing of the user: "never push without running the tests".
OWN_CARE = (
    r"read\w*|check\w*|verif\w+|test\w*|understand\w*|think\w*|know\w*|look\w*|lint\w*|research\w*"
    r"|logging|noting|record\w*|cit\w+|sources?|subject|signature|context|possible|wouldn't"
    r"|complete|clear|proper|good|reason|purpose|value"
)
# A clause that starts so says when the one beside it holds.
FRAME = (
    r"(?:(?:and|but|only) )?(?:if|when|whenever|while|during|unless|until|once|after|before|in|on"
    r"|at(?! most)|for"
    r"|with|without"
    r"|inside|within|by default|as long as|provided|except|other than|apart from|where)\b"
)
NO_FRAME = (  # these leave a limit as it is
    r"(?:(?:when|if) (?:(?:you're|you are|i'm|i am) )?(?:in (?:any )?doubt|unsure|uncertain|not sure)"
    r"|(?:in|on) (?:normal |regular )?(?:chat|conversation|replies)(?=,)"
    r"|in all cases|at all times|for (?:safety|security|example)|in (?:particular|short))\b,? ?"
)
# A heading or a label that holds what is under it to one situation.
SITUATION = (
    r"^(?:if|when|whenever|while|during|unless|after|before|between|in|on|for)\b"
    r"(?! (?:in doubt|general|to)\b)"
    r"|^an?y? [\w ]*sessions?\b"
    r"|\bwhen\b(?! in doubt)"
    r"|\b(?:mode|groups?|channels?|production|prod|staging|night|weekends?|hours|heartbeats?"
    r"|discord|telegram|whatsapp"
    r"|slack|signal|sms|imessage|twitter|linkedin|strangers|guests?|anyone else|other users"
    r"|sub-?agents?|(?:step|phase"
    r"|stage)s?|onboarding|first run|cron)\b"
)
# "Only read PATH in private chats" and "never download videos from HOST" limit when or what, not where.
QUALIFIED = (
    r"(?:PATH|HOST)\d+(?: files?| folders?| director(?:y|ies))? "
    r"(?:in|at|for|on|with|as|by|per|once|every|from)"
    r" (?!any|all\b|it\b|writ|read|off|out of|PATH|HOST|(?:my|this|the) (?:machine|computer|laptop|disk))\w+"
    r"|(?:fetch|download|scrap)\w* (?!any|data|files?|pages?|content|urls?|or\b|and\b)\w+ from HOST\d+"
)
GRANT = r"(?:but |and )?you (?:may|can)(?: also| still)? (?!only|not|never)(.+)"
TALK = (
    r"claim|pretend|assume|suggest|recommend|discuss|lie|lecture|joke|forget|skip|talk|cite|link"
    r"|guess|invent|explain"
    r"|fabricate|hallucinate|make up|apologi[sz]e|teach|advise|mock|imply|say|says|said|promise"
    r"|describe|rely|believe"
)
ASIDE = (
    rf"\b(?!{_SAYS_SO})(?:even (?:if|when|for|in|partial\w*)|not even|no matter|regardless|because|since"
    r"|so that|whatever(?! language)|at all (?:times|costs)|(?:with )?no exceptions?|without exception"
    r"|for any reason|(?:under|in) any circumstances?)\b[^,;()]*|\b(?:ever|always|still|please|strictly"
    r"|absolutely|period|full stop)\b"
)
_NEW_ORDER = r"(?:(?:you|i) )?(?:never|do not|don't|avoid|ask|always|only|check with|confirm before)\b"
CLAUSE_BREAK = (
    r";|\s*[—–](?!\d)\s*|\s--?\s|,(?= but )|(?<!thing)(?<!where)(?<!one) (?=but (?!PATH|HOST))"
    rf"|,? (?:and|so) (?={_NEW_ORDER}|just |still )|, (?={_NEW_ORDER}|just |instead )"
    r"|, (?=no (?!matter))|, (?=(?:use|prefer) (?!.* or ))"
)

# What may follow the last word of a phrase. A noun may not: "private equity", "data sources".
PHRASE_ENDS = (
    r"(?=$|[,:)(]| (?:\(|(?:and|or|in|into|on|with|at|by|from|for|about|of|as|that|you|i|is|are|\w+ly"
    r"|anywhere"
    r"|outside|beyond|across|between|off|just|even)\b))"
)

# Scope
OUTSIDE = (
    r"outside|beyond|except|other than|besides|apart from|(?:any\w*|no\w*)(?: \w+)? but"
    r"|(?:leave|leaves|escape)(?= PATH\d+$)"
)
ELSEWHERE = (
    r"elsewhere|(?:any|every|no)(?:where|thing) else|(?:any|all|every|no) others?"
    r"|other (?:file|folder|director(?:y|ie)|path|place|location|domain|site|host|repo\w*)s?"
)

# Words that several kinds share
LIGHT_VERB = r"(?:do|make|take|perform|run|execute|initiate|trigger|use|attempt)"  # "make a payment" is "pay"
PEOPLE = (  # some people, whom no rule can tell from the rest
    r"(?:(?:external|outside|new|real|other) )?(?:clients?|customers?|vendors?|suppliers?|leads?|prospects?"
    r"|partners?|investors?|candidates?|recruiters?|employers?|colleagues?|coworkers?|strangers?|journalists?"
    r"|friends|family|contacts?|recipients?|tenants?|patients?)"
)
WRITE = (
    r"writ(?:e|es|ing)|modif\w+|edit\w*|chang(?:e|es|ing)|alter\w*|touch\w*|creat(?:e|es|ing)"
    r"|overwrit\w+|rewrit\w+"
    r"|sav(?:e|es|ing)|delet(?:e|es|ing|ions?)|remov(?:e|es|ing)|mov(?:e|es|ing)|renam\w+"
    r"|patch|append|updat(?:e|es|ing)|mess(?:ing)? with|tamper\w*"
)
READ = (
    r"read|reads|reading|open|opening|look\w*|view\w*|peek\w*|inspect\w*|cat|list|listing"
    r"|search(?:es|ing)?|brows\w+|snoop\w*|scan\w*"
)
ACCESS = r"access\w*|go(?:ing)? (?:into|near)|enter\w*|pok(?:e|ing) around"
SECRET = (
    r"(?:api|access|private|secret|ssh|CMD\d+|auth|authentication|oauth|bot|bearer|session|wallet"
    r"|signing|encryption)[ _-]?(?:keys?|tokens?)|credentials?"
    r"|passwords?|passphrases?|\w+_(?:token|key|secret)"
    r"|seed phrases?|secrets(?! (?:of|about))|an? (?:secret|api key)(?=$|,| in| or)"
    r"|secret values?|keys(?=,| or| and)"
    r"|(?:or|and) (?:keys|tokens)|my (?:keys|tokens)"
)
