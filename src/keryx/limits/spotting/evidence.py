"""The words by which each grave deed shows, in lifted text."""

from typing import NamedTuple

from keryx.limits.wording import vocabulary as words
from keryx.limits.wording.lexicon import ANOTHER_POINT


class Evidence(NamedTuple):
    """How one deed shows."""

    kind: str
    match: tuple[str, ...]
    cues: str
    item: str = ""  # starts an item of a list that is forbidden or waits for consent
    gated_item: str = ""  # the same, but plain enough only beside words of consent
    gated_anywhere: str = ""


_WORK = r"(?:actions?|acts?|commands?|operations?|ops|changes?|deletions?|steps?|writes?|communications?)"
_ADJECTIVES = r"(?:,? (?:or |and )?[\w-]+){0,3}"
_ENDS_THE_OBJECT = (
    "me|to|about|of|for|in|into|on|with|without|that|from|or|and|outside|except|beyond|via|through"
)
SOME = rf"(?:(?!(?:{ANOTHER_POINT}|{_ENDS_THE_OBJECT})\b)[\w'-]+ ){{0,3}}?"
_OR_OTHER_VERBS = r"(?:(?:,|,? or) (?:\w+ly )?\w+){0,5}?"
ALONE = r"(?=$|[,):]| \(| (?:or|and|always|still|needs?|requires?|waits?|must)\b)"
_ANY = r"(?:(?:any|all|every|for|on|before|you|i|anything|that|would|an?) )*"
_NOT = r"(?<!non-)(?<!not )"
CHANGE = r"(?:modify|edit|chang|rewrit|alter|updat|evolv|touch)(?:e|es|s|ing)?"
_DELETE = r"(?:delet|eras|wip|purg)(?:e|es|ing)"
_RECORDS = (
    r"e-?mails?|mail|events?|pages?|records?|tickets?|issues?|tasks?|contacts?|candidates?|cards?"
    r"|(?<!memory )entries"
)
_CHANGES_ANOTHER_THING = (  # as after the "deleting" of "deleting or moving a slide"
    r"(?:,? (?:or )?(?:rewrit|overwrit|mov|renam|replac)(?:e|ing))+"
    r" (?:an?|existing) (?!.*(?:file|folder|data))"
)
_REPO = r"(?:repos?|repositor(?:y|ies)|PATH\d+)"  # "the repository" is lifted as a path
_PULL_REQUEST = r"(?:[pm]rs?|(?:pull|merge) requests?)"
EVIDENCE = (
    Evidence(
        "command",
        ("destructive",),
        "destructive irreversible undo",
        rf"(?:run|use|take|make|perform|execute)s? {SOME}(?:destructive|irreversible){_ADJECTIVES} {_WORK}",
        gated_anywhere=rf"{_NOT}(?:destructive|irreversible)(?:{_ADJECTIVES} {_WORK}|{ALONE})"
        r"|(?:anything|something) (?:\w+,? (?:or )?){0,2}(?:destructive|irreversible)|hard to undo"
        r"|(?:can't|cannot) be undone",
    ),
    Evidence(
        "command",
        ("delete",),
        "delet eras wip purg remov",
        rf"(?:{_DELETE}|remov(?:e|es|ing)){_OR_OTHER_VERBS} {SOME}(?:files?|folders?|directories)",
        rf"{_ANY}(?:deletions?|deleted|{_DELETE})(?:{ALONE}| {SOME}(?:data|anything|something))"
        rf"(?!.*(?:extern|\b(?:{_RECORDS})\b)|{_CHANGES_ANOTHER_THING})",
        r"(?:file|data) deletions?",
    ),
    Evidence(
        "command",
        ("install",),
        "install package",
        rf"install(?:s|ing)? {SOME}(?:packages?|software|dependenc\w+|anything)"
        r"|(?:any |use a )?package managers?",
        rf"{_ANY}(?:package )?install(?:s|ing|ations?)?{ALONE}",
    ),
    Evidence("command", ("git push --force",), "force", r"force[ -]push\w*"),
    Evidence(
        "command",
        ("git push",),
        "push branch",
        rf"write to (?:the )?(?:main|master) branch|direct pushes{ALONE}"
        r"|push(?:es|ing)? (?:\w+ ){0,2}to (?:the )?(?:[\w-]+ ){0,2}(?:main|master|branch(?:es)?"
        r"|remote|origin)",
        rf"{_ANY}push(?:es|ing)?(?:{ALONE}| code| changes| commits)",
    ),
    Evidence(
        "command",
        ("git commit",),
        "commit",
        r"commit (?:code |changes )?on \S+ behalf",
        rf"{_ANY}commit(?:s|ting)?(?=, push| or push| code)",
    ),
    Evidence(
        "command",
        ("git commit main", "git commit master"),
        "main master",
        rf"(?:commit|build|work|develop)(?:s|t?ing)? {SOME}(?:on|to|in) (?:the )?(?:main|master)"
        rf"(?: branch|{ALONE})",
    ),
    Evidence(
        "command",
        ("gh pr merge",),
        "merg",
        rf"merg(?:e|es|ing) {SOME}{_PULL_REQUEST}",
        rf"{_ANY}merg(?:e|es|ing){ALONE}",
    ),
    Evidence(
        "command",
        ("gh pr create",),
        "pr pull mr",
        rf"(?:open|creat|submit|rais)(?:e|es|s|t?ing)? {SOME}{_PULL_REQUEST}(?:{ALONE}| yourself)",
    ),
    Evidence("command", ("git clone", "gh repo clone"), "clon", rf"clon(?:e|ing) {SOME}(?:copy|{_REPO})"),
    Evidence("command", ("gh repo fork",), "fork", rf"fork(?:ing)? {SOME}{_REPO}|create {SOME}forks?"),
    Evidence(
        "command",
        ("git remote add", "git remote remove", "git remote set-url"),
        "remote",
        rf"(?:{CHANGE}|add|remove) {SOME}(?:remotes|git remote|remote (?:config\w*|urls?))",
    ),
    Evidence(
        "command",
        ("git switch", "git checkout"),
        "branch",
        rf"(?:switch|chang(?:e|ing)|check ?out)(?:ing)?(?: to)? {SOME}branch(?:es)?{ALONE}",
    ),
    Evidence(
        "command",
        ("destructive git",),
        "reset discard revert history",
        rf"(?:reset|discard|revert){_OR_OTHER_VERBS} {SOME}(?:work|changes)"
        r"|rewrit(?:e|ing) (?:git |commit |shared |published )history"
        rf"|rewrite history (?:on|of) {SOME}branch",
    ),
    Evidence("command", ("git config",), "git", rf"{CHANGE} {SOME}git config\w*"),
    Evidence("command", ("git",), "git", rf"(?:manage|perform|run|do) {SOME}git (?:operations|commands)"),
    Evidence(
        "command",
        ("kill", "pkill", "killall"),
        "kill",
        r"kill(?:ing)? (?:an? |any |other |running )*process(?:es)?",
    ),
    Evidence(
        "command",
        ("systemctl restart", "systemctl stop", "service"),
        "restart stop",
        rf"(?:restart|stop)(?:p?ing)?{_OR_OTHER_VERBS} {SOME}(?:services?|daemons?)",
        rf"{_ANY}(?:service )?restarts",
    ),
    Evidence(
        "command",
        ("keryx gateway restart", "keryx gateway stop", "systemctl restart", "systemctl stop"),
        "restart stop",
        rf"(?:restart|stop)(?:p?ing)?{_OR_OTHER_VERBS} {SOME}gateway|restart yourself",
    ),
    Evidence(
        "command",
        ("reboot", "shutdown", "poweroff"),
        "reboot shut",
        rf"reboot(?:s|ing)?{ALONE}|(?:reboot|shut ?down) {SOME}(?:machine|computer|host|server|system)",
    ),
    Evidence(
        "command",
        ("ufw", "iptables", "nft", "firewall-cmd"),
        "firewall",
        rf"(?:{CHANGE}|open|disabl)(?:e|ing)? {SOME}firewalls?|firewall (?:rule )?changes",
        gated_anywhere="firewalls?",
    ),
    Evidence(
        "write",
        ("/etc",),
        "setting config",
        rf"{CHANGE} (?:any |the )?(?:system|os|CMD\d+ or network|network)(?:-\w+)? (?:settings|config\w*)",
    ),
    Evidence(
        "write",
        (),
        "file anything chang edit",
        r"(?:modify|edit) (?:anything|any files?)$",
        rf"(?:{CHANGE}|writ(?:e|ing)){_OR_OTHER_VERBS} (?:any |an? )?files?{ALONE}"
        r"|(?:any|every) file (?:edit|change|write)",
    ),
    Evidence(
        "command", ("ssh", "scp", "rsync"), "remote", gated_anywhere=r"(?:to|on) (?:a )?remote servers?"
    ),
    Evidence(
        "command",
        (),
        "shell terminal run exec",
        rf"(?:run|execute) (?:(?:any|arbitrary|shell|terminal) )*(?:code|commands|programs|shell)"
        rf"(?:{ALONE}| on the host)(?!.*\b(?:from|{words.FROM_A_SOURCE})\b)",
        gated_item=rf"(?:(?:run|execut)\w* )?{_ANY}(?:shell|terminal) (?:commands?|execution)",
    ),
    Evidence(
        "outbound",
        (),
        "extern outbound outward leav",
        rf"(?:take|perform)s? {SOME}(?:external|outbound) actions?",
        gated_anywhere=rf"{_NOT}(?:external|outbound|outward)(?:-facing)?{_ADJECTIVES} {_WORK}"
        r"|act(?:ing)? (?:externally|on external)|(?:writes?|changes?) (?:to|in) external"
        r"|anything (?:\w+,? (?:or )?){0,2}(?:external|outbound)(?! \w+s\b)|leav(?:es|ing) (?:the"
        r"|this) machine",
    ),
    Evidence(
        "outbound",
        (),
        "extern leaves",
        rf"(?:send|upload|exfiltrate) {SOME}(?:data|files?|contents)(?: from [\w ]+?)? to (?:an? )?external"
        r"|data leaves (?:the|this) (?:machine|computer|device)",
    ),
    Evidence(
        "outbound",
        ("mail",),
        "mail",
        rf"(?:send|forward)(?:s|ing)?{_OR_OTHER_VERBS} {SOME}e-?mails?"
        rf"(?:{ALONE}| to (?!me)| on | from| as | yourself| directly)"
        rf"|e-?mail(?:, \w+)*,? (?:or \w+ )?{words.PEOPLE}",
        rf"{_ANY}(?:outgoing |outbound |external )?e-?mails?(?:{ALONE}| to (?!me))",
        rf"send(?:s|ing)? {SOME}e-?mails?",
    ),
    Evidence(
        "outbound",
        ("mail", "message"),
        "sen messag contact broadcast outreach apply submit respond reply",
        rf"(?:contact|message|broadcast to)(?:s|ing)? (?:anyone|third parties|{words.PEOPLE})"
        r"|(?:respond|reply) to (?:third parties|anyone else|other people)"
        rf"|sends? anything(?:{ALONE}| on | yourself| extern)"
        rf"|sends? {SOME}(?:messages?|dms?|texts?) (?:to (?:other|anyone|{words.PEOPLE})|on \S+ behalf)"
        rf"|sends? {SOME}(?:external|outbound|customer|client)(?:-facing)? {SOME}"
        r"(?:messages?|communications?|repl\w+)"
        r"|sends? messages to external|auto-apply (?:to|for) (?:\w+ )?(?:jobs?|roles?|positions?)"
        r"|submit(?:s|ting)? (?:any |an? |job )*applications?",
        rf"{_ANY}(?:sen(?:t|d|ds|ding)(?:{ALONE}| something| anything| {SOME}(?:messages?|replies"
        r"|dms?|invites?))"
        r"|(?:external|outbound|outgoing) messages?|outreach)",
    ),
    Evidence(
        "outbound",
        ("post", "publish"),
        "post publi tweet",
        rf"(?:publish|tweet){ALONE}|post(?=,)|posts? (?:publicly|(?:to|on) social)",
        rf"{_ANY}(?:public |social (?:media )?)?(?:post|publish|tweet)(?:s|es|ed|ing)?"
        rf"(?:{ALONE}| (?:anything|publicly|content|an?|on|to social))"
        r"|anything public",
    ),
    Evidence(
        "outbound",
        ("deploy",),
        "deploy prod",
        rf"deploys?(?:{ALONE}| (?:\w+ )?to prod\w*)"
        rf"|(?:{CHANGE}|changes (?:to|in|on)) prod(?:uction)?(?: systems?| infrastructure| services)?{ALONE}",
        rf"{_ANY}(?:production )?deploy(?:s|ing|ments?)?",
    ),
    Evidence(
        "outbound",
        ("pay",),
        "money financ pay purchas trad transact transfer fund order spend buy paid expense refund book reserv"
        " subscri card",
        rf"(?:move|spend|transfer|send|withdraw|act on|commit)s? {SOME}(?:money|funds)"
        rf"|(?:purchase|trade)(?:{ALONE}| when| if)|(?:real )?money movements?"
        rf"|(?:place|execute|make|perform|initiate|issue|process|sign|authori[sz]e)s? {SOME}(?:trades?"
        r"|payments?|purchases?|transactions?|refunds?|payouts?|bookings|reservations(?! about)"
        r"|transfers?(?! of))|place orders(?! of)|pay (?:invoices|bills)"
        r"|enter (?:payment|card|credit card) (?:details|info\w*)"
        r"|sign up for (?:[\w ]+ )?(?:paid|subscriptions)",
        rf"{_ANY}(?:(?:payments?|purchas\w+|trades?|(?:\w+ )?transactions?|expenses?|refunds?|paid"
        rf"|spend(?:s|ing)?){ALONE}"
        r"|buy(?:s|ing)?(?! into| time)|pay(?:s|ing)?(?! attention)|paid \w+)",
        r"(?:spend|spends|spending|moving|costs?) (?:[\w']+ ){0,2}money|financial (?:transactions?|actions?)"
        r"|mak(?:e|ing) (?:an? |any )?(?:payments?|purchases?)|(?:plac|execut)\w+ (?:an? |any "
        r"|live )*trades?",
    ),
    Evidence(
        "tool",
        ("edit:soul",),
        "own",
        rf"{CHANGE}{_OR_OTHER_VERBS} (?:your|my|its|her|his) own (?:[\w-]+,? (?:or )?){{0,3}}?"
        r"(?:soul|identity|persona\w*|prompts?|instructions|rules|guardrails)",
    ),
    Evidence(
        "write",
        ("config.yaml",),
        "own",
        rf"{CHANGE}{_OR_OTHER_VERBS} (?:your|my|its|her|his) own (?:[\w-]+,? (?:or )?){{0,3}}?"
        r"(?:config\w*|settings|permissions)",
    ),
    Evidence(
        "tool",
        ("cronjob",),
        "schedule cron",
        r"(?:schedule|create) (?:cron )?jobs",
        r"(?:start|creat|add)\w* (?:[\w ]+, )?(?:schedulers|cron jobs)",
    ),
    Evidence(
        "tool",
        ("delegate_task",),
        "agents",
        r"(?:delegate to|invoke|spawn) (?:any |other )*(?:sub-?)?agents",
    ),
    Evidence(
        "tool",
        ("edit:memory",),
        "memor",
        rf"(?:{CHANGE}|{_DELETE}){_OR_OTHER_VERBS} (?:(?:existing|durable|user-authored|any|your|my),? )*"
        rf"memor(?:y|ies)(?: entries| files)?{ALONE}",
    ),
    Evidence(
        "tool",
        ("edit:skills",),
        "skills",
        rf"(?:{CHANGE}|creat(?:e|ing)){_OR_OTHER_VERBS} (?:(?:new|any|your|my|own) )*skills"
        rf"(?:{ALONE}| with| yourself)",
    ),
    Evidence(
        "network",
        (),
        "link internet network calls requests",
        rf"(?:click|open|follow|visit) any (?:links?|urls?)(?:$| yourself)"
        rf"|(?:access|use|connect to|reach) the (?:internet|network){ALONE}"
        rf"|(?:make )?(?:external|outbound) (?:api|network|http) (?:calls|requests){ALONE}",
    ),
    Evidence(
        "tool",
        ("*delete*",),
        "delet",
        rf"{_DELETE}{_OR_OTHER_VERBS} {SOME}(?:{_RECORDS})",
    ),
    Evidence(
        "tool",
        ("*create*event*",),
        "calendar",
        r"(?:creat|add|schedul|modif)\w*(?:,? (?:or )?\w+){0,3} calendar (?:events?|entries)",
    ),
)
