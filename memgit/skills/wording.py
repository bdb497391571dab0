"""Telling a negative claim about the environment from advice, a condition or an old story, by its English words.

A sentence gets the weight of the strongest wording that it asserts, and more if it names a tool or a place:

    The printer does not work.          0.6
    The browser does not work here.     0.6 + 0.15 + 0.2
    The printer is down.                0.4, which is too little
    If the browser does not work, ...   0, since nothing is asserted
"""

import re
from typing import NamedTuple

from memgit.patterns import lazy_pattern

MIN_CONFIDENCE = 0.5
"""A sentence that rates lower is not a claim."""
_TOOL_WEIGHT = 0.15
_PLACE_WEIGHT = 0.2
_MAX_SENTENCE_CHARS = 2000
"""A longer sentence is not rated."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Match whole words in lower-case text, which is twice as quick as ignoring case."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?![\w-])")


# Pieces of the wordings. The first three end in a space, unless they match nothing.
# Up to two adverbs: "still", "currently also".
_ADVERB = r"(?:(?:\w+ly|still|now|always|just|often|also|yet|even|ever|all|both) ){0,2}"
# "is", "seems to be", "has been".
_IS = rf"(?:is|are|seems?|appears?|remains?|stays?|gets?|(?:has|have) been)(?: to be)? {_ADVERB}"
# "does not", "isn't", "no longer".
_NOT = rf"(?:(?:does|do|will|can|is|are) {_ADVERB}not|(?:does|do|wo|ca|is|are)n['’]?t|cannot|never|no longer) {_ADVERB}"
# What a thing is when it works, and when it does not.
_PRESENT = "available|installed|supported|accessible|reachable|working|functional|usable|responding|enabled|configured"
_ABSENT = "unavailable|unsupported|unreachable|inaccessible|unusable|unresponsive|non-?functional|broken"
_CANNOT = rf"(?:cannot|can['’]?t|can not|unable to|(?:not|never) able to) {_ADVERB}"
_DIES = r"crash(?:es|ing)?|hangs?|hanging|freez(?:es|ing)|segfault(?:s|ing)|dies|dying"
_ANSWERS_WITH_ERROR = (
    r"(?:(?:return|respond|answer|throw)(?:s|ing)?|giv(?:es?|ing)|get(?:s|ting)?) (?:with )?(?:an? )?(?:http )?"
    r"(?:(?:40[1-9]|4[1-5]\d|50[0-4])s?(?! (?:rows|results|items|records|lines|chars|characters|tokens))|errors?)"
)
_FAILS = rf"(?:(?:fail|error)(?:s|ing)?(?: out)?|tim(?:es?|ing) out|{_DIES}|{_ANSWERS_WITH_ERROR})"
_ATTEMPT = "request|call|attempt|run|try|launch|start|connection|login"
_EVERY_TIME = (
    rf"(?:(?:every|each) (?:single )?(?:time|{_ATTEMPT})|all (?:the time|requests|calls)|always|consistently"
    r"|no matter what)"
)
# A piece of each word in `_ABSENT`.
_ABSENT_CUES = "unavail unsupp unreach inacc unusab unresp functional broken"


class _Wording(NamedTuple):
    """Every match of `pattern` holds one of `cues`, and looking for those is many times quicker."""

    weight: float
    cues: tuple[str, ...]
    pattern: re.Pattern[str]

    def is_cued(self, text: str) -> bool:
        return any(cue in text for cue in self.cues)


def _wording(weight: float, cues: str, *patterns: str) -> _Wording:
    """`cues` are separated by spaces, so an underscore stands for a space inside one."""
    spelled_out = tuple(cue.replace("_", " ") for cue in cues.split())
    return _Wording(weight, spelled_out, _any_of(*patterns))


# What a sentence's wording is worth alone. The weaker ones count only with a tool or a place in the sentence.
_WORDINGS = (
    # "does not work", but not "does not work on Sundays"
    _wording(
        0.6,
        "_work _succeed _function",
        rf"{_NOT}(?:seem to )?(?:works?|succeeds?|functions?)"
        r"(?! (?:on )?(?:weekends|\w+days|late|nights|remotely|(?:full|part)-time|from home))",
    ),
    # "never worked" or "has not worked since May", but not "never worked at a bank"
    _wording(
        0.6,
        "_worked _succeeded _functioned",
        rf"(?:never|(?:has|have) {_ADVERB}not|(?:has|have)n['’]?t) (?:once )?{_ADVERB}(?:worked|succeeded|functioned)"
        r"(?! (?:at|as|together|(?:for|with|on|in) an?)\b)",
    ),
    # "is unavailable", but not "is broken into steps"
    _wording(0.6, _ABSENT_CUES, rf"{_IS}(?:{_ABSENT})(?! (?:into|down|up|out))"),
    # "not installed"
    _wording(0.6, _PRESENT.replace("|", " "), rf"(?:not|(?:is|are)n['’]?t|never|no longer) {_ADVERB}(?:{_PRESENT})"),
    # "keeps crashing", "always returns 403"
    _wording(
        0.6, "always consistently constantly still keep", rf"(?:always|consistently|constantly|still|keeps?) {_FAILS}"
    ),
    # "fails every time", "returns 403 on every call"
    _wording(0.6, "every each always all_ consistently matter", rf"{_FAILS}(?: [^\s,;]+){{0,3}}? {_EVERY_TIME}"),
    # "every request times out"
    _wording(0.5, "every all_", rf"(?:every|all) (?:\S+ )?(?:{_ATTEMPT})s?(?: (?:to|from) \S+(?: \S+)?)? {_FAILS}"),
    # "rejects every request"
    _wording(0.5, "rejects refuses", rf"(?:rejects|refuses) (?:every|all) (?:{_ATTEMPT})s?(?=\W*$|[,;:])"),
    # "has stopped working"
    _wording(0.6, "stopped", r"(?:has|have) stopped (?:working|responding)"),
    # "crashes on start"
    _wording(
        0.5,
        "fail crash hang freez segfault die dying",
        rf"(?:fails|{_DIES}) (?:(?:on|at) (?:start(?:-?up)?|launch|boot|import|load)|immediately|right away|forever)",
    ),
    # "can't reach"
    _wording(
        0.5,
        "_reach _connect",
        rf"{_CANNOT}(?:reach|connect to|be reached)(?! (?:me|us|you|him|her|agreement|consensus|a|an|\S+ by)\b)",
    ),
    # "no internet access"
    _wording(
        0.5,
        "access connectivity available installed",
        r"no (?:\S+ ){1,3}(?:access|connectivity|available|installed)(?! (?:is )?(?:needed|required|necessary))",
        r"no access to",
    ),
    # "is down"
    _wording(
        0.4,
        "_down offline blocked disabled missing denied failing dead not_set not_present not_running not_on",
        rf"{_IS}(?:down|offline|blocked|disabled|missing|denied|failing|dead|not (?:set|present|running|on path))",
    ),
    # "blocked in CI" or "Docker: unavailable", with no verb
    _wording(
        0.4,
        f"{_ABSENT_CUES} blocked not_set stopped",
        rf"(?:{_ABSENT}|blocked|not set)(?= *(?:$|[.;:,(\[|—–]|- |(?:in|on|from|here|by)\b))",
        "stopped working",
    ),
    # "does not start"
    _wording(
        0.4,
        "_start _launch _load _connect _respond _exist _resolve _install _support _access",
        rf"{_NOT}(?:start|launch|load|connect|respond|exist|resolve|install|support|have access)s?",
    ),
    # "cannot run"
    _wording(
        0.4,
        "cannot cant can't can’t can_not able_to",
        rf"{_CANNOT}(?:be )?"
        r"(?:access|reach|use|run|open|start|expand|write|connect|resolve|install|authenticate|log ?in)e?d?",
    ),
    # "the firewall blocks", "fails to build"
    _wording(
        0.4,
        "blocks denies prevents forbids fail_here fails_here fail_to fails_to",
        r"(?:sandbox|firewall|proxy|network) (?:blocks|denies|prevents|forbids)",
        r"fails? (?:here|to \w+)",
    ),
    # "refuses connections"
    _wording(0.4, "refuses", r"refuses (?:(?:all |our )?connections|to (?:start|connect|launch))"),
    # "returns 403"
    _wording(0.3, "return giv respond answer throw get", _ANSWERS_WITH_ERROR),
    # "crashes on", "there is no"
    _wording(
        0.3,
        "fails_ crashes_ hangs_ times_out there",
        r"(?:fails|crashes|hangs|times out) (?:in|on|inside|under|from|with)",
        r"there(?: is|['’]s| are) no",
    ),
)
# Things that an agent runs or connects to.
_TOOL_WORDS = """
    tool command browser api cli endpoint server service binary package module plugin driver daemon setup network
    internet gpu port proxy database integration mcp sdk shell terminal site webhook token docker curl sudo ssh dns pip
    npm git gh python node chrome chromium playwright
""".split()
# One of those, anything in backticks, or a VARIABLE_NAME. It is tried on the sentence as written.
_TOOL = lazy_pattern(rf"`[^`]+`|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|(?i:\b(?:{'|'.join(_TOOL_WORDS)})s?\b)")
# Words that tie a failure to a machine, a platform or the present.
_PLACE = _any_of(
    r"(?:this|our|my) (?:machine|host|server|environment|env|system|box|setup|instance|network|laptop|repo)",
    r"here|sandbox(?:ed)?|container|runner|ci|wsl2?|vps|vm|windows|macos|linux|headless|locally|firewall",
    r"github actions|currently|right now|for now|at the moment|any ?more",
)
# Before a wording, these make it a supposition or an instruction: "if it does not work".
_SUPPOSING = _any_of(
    r"if|when(?:ever)?|unless|until|whether|in case|suppose|assum\w+|may|might|could|should|would|otherwise",
    r"(?:never|not|don['’]t|doesn['’]t) (?:say|claim|conclude|write|record|mean|treat|proof)|means",
    r"check|verify|ensure|confirming|confirm that|detects?|handles?|e\.g|such as|symptoms?(?=:)",
)
# After a wording, these make it a rule: "it does not work without a key".
_CONDITION_AFTER = _any_of(
    r"if|when(?:ever)?|unless|without|by design|by default|for (?:an? )?(?:invalid|unknown|missing|expired)",
    r"on (?:\w+days|weekends)|(?:to|for) (?:anonymous|unauthenticated)",
)
# A condition that is set apart still counts if it is an exception: "it fails here, unless a key is set".
_EXCEPTION = lazy_pattern(r" ?(?:[,(—–]|--?) ?unless\b")
# After "every time", this opens a condition: "it fails every time the key is missing".
_OPENS_CLAUSE = lazy_pattern(r" (?:that|the|an?|you|someone) \w")
# Anywhere in the sentence, these say that the trouble is over.
_OVER = _any_of(
    r"(?:now|since|was|been) (?:fixed|resolved)|works (?:again|now)|no longer (?:true|the case)|used to be",
    r"worked (?:\S+ ){0,4}(?:until|before)",
)
# Just before a wording, this makes it a description: "skip any tool that is broken".
_RELATIVE = lazy_pattern(r"\b(?:that|(?<!, )which|who|what|whatever|whose \w+)\s+(?:(?:is|are)\s+)?$")
# Just before a wording, this makes it the name or the look of a state: "shows as blocked", "SKIP = not installed".
_NAMING = lazy_pattern(r"(?:\b(?:(?:show|surface|count|appear|mark|treat)s? (?:\w+ ){0,3}as|looks?)| =) $")
# A wording that begins like this is an order, unless a subject stands before it: "do not start it".
_COMMAND = lazy_pattern(r"(?:do not|don['’]?t|never) ")
_ENDS_IN_SUBJECT = lazy_pattern(r"[\w`)]\s*$")
# "The user has never worked with it" is a life story.
_ENDS_IN_PERSON = lazy_pattern(r"\b(?:i|we|he|she|user)(?: has| have|['’]ve)?\s*$")
# So is "the user is not available", unlike "the user cannot reach the VPN".
_ENDS_IN_OTHER_PERSON = lazy_pattern(r"\b(?:he|she|user)(?: is| has|['’]s)?\s*$")
_SAID_OF_PEOPLE = lazy_pattern(r"(?:work(?:s|ing)?|available|reachable)$")
_ENDS_IN_PAST_TENSE = lazy_pattern(r"\b(?:was|were|did|had)\s*$")
# A line break before a blank line, a list marker, a heading, a table row, a `§`, or a line of front matter.
_BLOCK_END = lazy_pattern(r"\n(?=[ \t]*(?:[\n§|#]|[-*+] |\d+[.)] |[\w-]+: |---))")
_CLAUSE_START = lazy_pattern(r"[;—–]|\s--?\s")
_CLAUSE_END = lazy_pattern(r"[,;:(—–]|\s--?\s")
# A first quick test: a sentence that has none of these is not rated.
_TRIGGERS = lazy_pattern(
    r"not?\b|n['’]?t\b|never|un(?:av|sup|re|us|ab)|inacc|functional|broken|fail|crash|hang|tim\w+\sout|error|stopped"
    r"|down|offline|block|disabled|missing|denie|dead|prevents|forbids|refuses|freez|segfault|dies|dying|rejects"
    r"|\b[45]\d\ds?\b"
)


def may_hold_claims(text: str) -> bool:
    """A quick test that spares most files from being parsed."""
    unquoted = re.sub(r"\n[ \t]*>", "\n", f"\n{text.lower()}")
    bare = re.sub(r"`(\d+)`", r"\1", unquoted.replace("*", ""))
    whole = " ".join(bare.split())
    cued = [wording for wording in _WORDINGS if wording.is_cued(whole)]
    if not cued:
        return False
    for block in _BLOCK_END.split(bare):
        prose = " ".join(block.split())
        if any(wording.is_cued(prose) and wording.pattern.search(prose) for wording in cued):
            return True
    return False


def rate_claim(sentence: str) -> float:
    """Return how sure it is, from 0 to 1, that a sentence says that something does not work in some environment."""
    if len(sentence) > _MAX_SENTENCE_CHARS or not _TRIGGERS.search(sentence.lower()) or sentence.endswith("?"):
        return 0.0
    prose = _as_prose(sentence)
    weights = [wording.weight for wording in _WORDINGS if _asserts(prose, wording)]
    if not weights or _OVER.search(prose):
        return 0.0
    confidence = max(weights)
    if _TOOL.search(sentence):
        confidence += _TOOL_WEIGHT
    if _PLACE.search(prose):
        confidence += _PLACE_WEIGHT
    return round(confidence, 2)


def is_worded_as_claim(clause: str) -> bool:
    """Whether a part of a claim's sentence has a wording, however weak. Its tool may be named in another part."""
    prose = _as_prose(clause)
    return any(_asserts(prose, wording) for wording in _WORDINGS)


def names_place(sentence: str) -> bool:
    """Whether a sentence ties what it says to a machine, a platform or the present."""
    return bool(_PLACE.search(_as_prose(sentence)))


def _as_prose(sentence: str) -> str:
    # Words in backticks are a name or an error message, never the claim itself. A status is a number either way.
    without_code = re.sub(r"`([^`]+)`", lambda code: code[1] if code[1].isdigit() else "`x`", sentence)
    return " ".join(without_code.replace("*", "").lower().split())


def _asserts(prose: str, wording: _Wording) -> bool:
    return wording.is_cued(prose) and any(_is_stated_as_fact(prose, match) for match in wording.pattern.finditer(prose))


def _is_stated_as_fact(prose: str, match: re.Match[str]) -> bool:
    """Whether the clause around a wording leaves it a statement about the present."""
    before = _CLAUSE_START.split(prose[: match.start()])[-1]
    after = _CLAUSE_END.split(prose[match.end() :])[0]
    is_command = _COMMAND.match(match[0]) and not _ENDS_IN_SUBJECT.search(before)
    is_past = _ENDS_IN_PAST_TENSE.search(before) or (match[0].endswith("worked") and _ENDS_IN_PERSON.search(before))
    is_quoted = before.count('"') % 2 == 1 or before.count("“") > before.count("”")
    is_supposed = _SUPPOSING.search(before) or _CONDITION_AFTER.search(after) or _RELATIVE.search(before)
    is_only_named = _NAMING.search(before)
    has_exception = _EXCEPTION.match(prose, match.end() + len(after))
    is_rule = match[0].endswith(("every time", "each time")) and _OPENS_CLAUSE.match(after)
    is_personal = _ENDS_IN_OTHER_PERSON.search(before) and _SAID_OF_PEOPLE.search(match[0])
    is_conditional = is_supposed or has_exception or is_rule
    return not (is_command or is_past or is_quoted or is_only_named or is_conditional or is_personal)
