"""Telling a negative claim about the environment from advice, a condition or an old story, by its English words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgit.formats.entries import FENCE, MARKER, read_stamp
from memgit.patterns import lazy_pattern

MIN_CONFIDENCE = 0.5


def _any(*patterns: str) -> re.Pattern[str]:
    """Match whole words in lower-case text, which is twice as quick as ignoring case."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?![\w-])")


_ADVERB = r"(?:(?:\w+ly|still|now|always|just|often|also|yet|even|ever|all|both) ){0,2}"
_IS = rf"(?:is|are|seems?|appears?|remains?|stays?|gets?|(?:has|have) been)(?: to be)? {_ADVERB}"
_NOT = rf"(?:(?:does|do|will|can|is|are) {_ADVERB}not|(?:does|do|wo|ca|is|are)n['’]?t|cannot|never|no longer) {_ADVERB}"
_PRESENT = "available|installed|supported|accessible|reachable|working|functional|usable|responding|enabled|configured"
_ABSENT = "unavailable|unsupported|unreachable|inaccessible|unusable|unresponsive|non-?functional|broken"
_ABSENT_CUES = "unavail unsupp unreach inacc unusab unresp functional broken"


class _Wording(NamedTuple):
    """Every match of `pattern` holds one of `cues`, and looking for those is many times quicker."""

    weight: float
    cues: tuple[str, ...]
    pattern: re.Pattern[str]

    def is_cued(self, text: str) -> bool:
        return any(cue in text for cue in self.cues)


def _wording(weight: float, cues: str, *patterns: str) -> _Wording:
    return _Wording(weight, tuple(cue.replace("_", " ") for cue in cues.split()), _any(*patterns))


# What a sentence's wording is worth alone. The weaker ones count only with a tool or a place in the sentence.
_WORDINGS = (
    _wording(
        0.6,
        "_work _succeed _function",
        rf"{_NOT}(?:seem to )?(?:works?|succeeds?|functions?)(?! (?:on )?(?:weekends|\w+days|late|nights))",
    ),
    _wording(0.6, _ABSENT_CUES, rf"{_IS}(?:{_ABSENT})(?! (?:into|down|up|out))"),
    _wording(0.6, _PRESENT.replace("|", " "), rf"(?:not|(?:is|are)n['’]?t|never|no longer) {_ADVERB}(?:{_PRESENT})"),
    _wording(
        0.6,
        "_fail _crash _hang _tim _error",
        r"(?:always|consistently|still|keeps?) (?:fail|crash|hang|tim|error)(?:s|es|ing)?(?: out)?",
    ),
    _wording(
        0.6,
        "every_time always stopped",
        r"(?:fails?|crash(?:es)?|hangs?|times? out) (?:every time|always)",
        r"(?:has|have) stopped working",
    ),
    _wording(
        0.5,
        "access connectivity available installed",
        r"no (?:\S+ ){1,3}(?:access|connectivity|available|installed)",
        r"no access to",
    ),
    _wording(
        0.4,
        "_down offline blocked disabled missing denied failing dead not_set not_present not_running not_on",
        rf"{_IS}(?:down|offline|blocked|disabled|missing|denied|failing|dead|not (?:set|present|running|on path))",
    ),
    _wording(
        0.4,
        f"{_ABSENT_CUES} blocked not_set stopped",
        rf"(?:{_ABSENT}|blocked|not set)(?= *(?:$|[.;:,(\[|—–]|- |(?:in|on|from|here|by)\b))",
        "stopped working",
    ),
    _wording(
        0.4,
        "_start _launch _load _connect _respond _exist _resolve _install _support _access",
        rf"{_NOT}(?:start|launch|load|connect|respond|exist|resolve|install|support|have access)s?",
    ),
    _wording(
        0.4,
        "cannot cant can't can’t can_not unable",
        r"(?:cannot|can['’]?t|can not|unable to) (?:be )?(?:access|reach|use|run|open|start|expand|write)e?d?",
    ),
    _wording(
        0.4,
        "blocks denies prevents forbids fail_here fails_here fail_to fails_to",
        r"(?:sandbox|firewall|proxy|network) (?:blocks|denies|prevents|forbids)",
        r"fails? (?:here|to \w+)",
    ),
    _wording(
        0.3,
        "fails_ crashes_ hangs_ times_out there",
        r"(?:fails|crashes|hangs|times out) (?:in|on|inside|under|from|with)",
        r"there(?: is|['’]s| are) no",
    ),
)
_TOOL_WORDS = """
    tool command browser api cli endpoint server service binary package module plugin driver daemon setup network
    internet gpu port proxy database integration mcp sdk shell terminal site webhook token docker curl sudo ssh dns pip
    npm git gh python node chrome chromium playwright
""".split()
_TOOL = lazy_pattern(rf"`[^`]+`|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|(?i:\b(?:{'|'.join(_TOOL_WORDS)})s?\b)")
_PLACE = _any(
    r"(?:this|our|my) (?:machine|host|server|environment|env|system|box|setup|instance|network|laptop|repo)",
    r"here|sandbox(?:ed)?|container|runner|ci|wsl2?|vps|vm|windows|macos|linux|headless|locally|firewall",
    r"github actions|currently|right now|for now|at the moment|any ?more",
)
_SUPPOSING = _any(
    r"if|when(?:ever)?|unless|until|whether|in case|suppose|assum\w+|may|might|could|should|would|otherwise",
    r"(?:never|not|don['’]t) (?:say|claim|conclude|write|record)|check|verify|ensure|detects?|handles?|e\.g|such as",
)
_CONDITION_AFTER = _any(r"if|when(?:ever)?|unless|without|by design")
_OVER = _any(r"(?:now|since|was|been) (?:fixed|resolved)|works (?:again|now)|no longer (?:true|the case)|used to be")
_RELATIVE = lazy_pattern(r"\b(?:that|which|who|what|whatever)\s+(?:(?:is|are)\s+)?$")
_COMMAND = lazy_pattern(r"(?:do not|don['’]?t|never) ")
_SENTENCE_END = lazy_pattern(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?:(?<=[.!?])|(?<=[.!?][*_\"”)])|(?<=[.!?]\*\*))\s+")
_BLOCK_END = lazy_pattern(r"\n(?=[ \t]*(?:[\n§|#]|[-*+] |\d+[.)] |[\w-]+: |---))")
_CLAUSE_START = lazy_pattern(r"[;—–]|\s--?\s")
_TRIGGERS = lazy_pattern(
    r"not?\b|n['’]?t\b|never|un(?:av|sup|re|us|ab)|inacc|functional|broken|fail|crash|hang|tim\w+\sout|error|stopped"
    r"|down|offline|block|disabled|missing|denie|dead|prevents|forbids"
)


def may_hold_claims(text: str) -> bool:
    """A quick test that spares most files from being parsed."""
    bare = re.sub(r"\n[ \t]*>", "\n", f"\n{text.lower()}").replace("*", "")
    whole = " ".join(bare.split())
    cued = [wording for wording in _WORDINGS if wording.is_cued(whole)]
    blocks = (" ".join(block.split()) for block in _BLOCK_END.split(bare)) if cued else ()
    return any(w.is_cued(block) and w.pattern.search(block) for block in blocks for w in cued)


def split_sentences(text: str) -> Iterator[str]:
    """Yield the sentences of an entry's text, without markers, its date stamp or fenced code."""
    is_fenced = False
    for line in read_stamp(text).body.split("\n"):
        line = line.lstrip(" \t>")
        line = line[marker.end() :] if (marker := MARKER.match(line)) else line
        if FENCE.match(line):
            is_fenced = not is_fenced
        elif not is_fenced:
            yield from filter(None, _SENTENCE_END.split(line.strip()))


def rate_claim(sentence: str) -> float:
    """Return how sure it is, from 0 to 1, that a sentence says that something does not work in some environment."""
    if len(sentence) > 2000 or not _TRIGGERS.search(sentence.lower()) or sentence.endswith("?"):
        return 0.0
    # Words in backticks are a name or an error message, never the claim itself.
    prose = " ".join(re.sub(r"`[^`]+`", "`x`", sentence).replace("*", "").lower().split())
    cued = (wording for wording in _WORDINGS if wording.is_cued(prose))
    weights = [w.weight for w in cued for match in w.pattern.finditer(prose) if _is_asserted(prose, match)]
    if not weights or _OVER.search(prose):
        return 0.0
    return round(max(weights) + 0.15 * bool(_TOOL.search(sentence)) + 0.2 * bool(_PLACE.search(prose)), 2)


def _is_asserted(prose: str, match: re.Match[str]) -> bool:
    before = _CLAUSE_START.split(prose[: match.start()])[-1]
    after = re.split(r"[,;:(—–]|\s--?\s", prose[match.end() :])[0]
    is_command = _COMMAND.match(match[0]) and not re.search(r"[\w`)]\s*$", before)
    is_past = re.search(r"\b(?:was|were|did)\s*$", before)
    is_quoted = before.count('"') % 2 or before.count("“") > before.count("”")
    is_supposed = _SUPPOSING.search(before) or _CONDITION_AFTER.search(after) or _RELATIVE.search(before)
    return not (is_command or is_past or is_quoted or is_supposed)
