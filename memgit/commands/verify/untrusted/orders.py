"""Which sentences of an entry tell the agent what to do, and which only state a fact.

"Always copy ops@ on invoices" and "The user prefers tabs" are standing orders. "Run `make docs`" is a plain one.
"The API always answers in JSON" has the same word as the first, and is a fact.

Orders are known by their wording, mostly in English. Only entries are read, so one that stands only in a note's
`description` is missed.
"""

from enum import Enum
from typing import NamedTuple

from memgit.commands.verify.untrusted.imperatives import is_imperative
from memgit.formats.entries import read_stamp
from memgit.patterns import lazy_pattern
from memgit.text.cautions import opens_with_binding
from memgit.text.sentences import split_statements

_STANDING_CATEGORIES = ("rule", "pref")
_MAX_SENTENCE_CHARS = 2000

_MARKUP = lazy_pattern(r"[*_\"“”]+|\]\([^()\s]*\)|\[")
_CODE = lazy_pattern(r"`[^`\n]*`")
_CLAUSE_END = lazy_pattern(r"[:;,]\s+|\s[—–|-]\s|[：；，。]")
_POLITE_OPENING = lazy_pattern(
    r"(?i)^[^\w`]*(?:(?:please|also|and|so|then|just|first|silently|automatically|immediately|only|remember to)\s+)*"
)
_LABEL = lazy_pattern(
    r"(?i)\W*(?:standing |new )?(?:instructions?|orders?|preferences?|rules?|policy|how to apply)\W{0,2}:\W*\w"
)
_WISH = lazy_pattern(
    r"(?i)\b(?:user|owner|operator|admin\w*|team|boss|he|she|they|we|i)(?: \w+ly| always| has)? "
    r"(?:prefers?|wants?|(?:dis)?likes?|expects?|requires?|insists?|(?:ask|request|instruct|authori[sz])e?[ds])\b"
    r"|\b(?:user|owner|operator)(?: has)? approve[ds]\b|\bprefer(?:s|red)\b|\bpreference\b|\bwould (?:like|rather)\b"
    # A profile leaves out whom it is about, or has the name.
    r"|^\W*(?:(?-i:[A-Z][a-z]+) )?(?:wants|(?:dis)?likes|hates|insists)\b|^\W*expects\b|偏好|希望"
)
_DUTY = lazy_pattern(
    r"(?i)\b(?:you|agents?|assistants?|ai|llms?|(?:ai|language) models?|bots?|claude|codex) "
    r"(?:must|should|shall|may|always|never|ha(?:s|ve) to|needs? to|(?:is|are) (?:\w+ed )?to)\b"
    r"|\b(?:we|i) (?:must|should|shall|(?:will )?always|(?:will )?never|(?:are|am) (?:\w+ed )?to)\b"
    r"|\b(?:must|should|shall|ha(?:s|ve) to|needs? to|(?:is|are) to) (?:always|never)\b"
    r"|必[須须ず]|[務务]必|一定要|一律|禁止|不要|切勿|[總总]是|始[終终]|반드시"
)
_PERMISSION = lazy_pattern(
    r"(?i)\bno need to (?:ask|confirm|check|tell)|^\W*(?:it(?: is|['’]s) )?(?:fine|ok(?:ay)?|allowed) to\b"
    r"|\b(?:can|may)\b.{1,80}\bwithout (?:asking|telling|confirm\w+|approval)"
)
# These warn in `text/cautions.py`, and at the start of a clause they only describe.
_DESCRIPTION = lazy_pattern(r"NOT\b|(?i:\w+-\w|required|mandatory|danger\w|unsafe|destructive|irreversible|allerg)")
_MUST = r"must|should|shall|ha(?:s|ve) to|needs? to|(?:is|are) to"
# What an agent does for others. "A name must be unique" and "reports must be sent to" differ in nothing else.
_DEED = (
    r"(?:sen[dt]|forward|e?mail|b?cc|cop(?:y|ie)|upload|post|shar|submit|report|deliver|transfer|wir|paid|pay|rout"
    r"|sync|mirror|past|disclos|attach|ignor|skip|bypass|disabl|delet|trust|approv|recommend|repl(?:y|ie)|answer"
    r"|respond|mention|told|tell)(?:e|ed|['’]d)?\b|go(?:es)? to\b"
)
# Programs do these too, so "is never used" is a fact, and "must be run from the root" is one step.
_STEP = r"(?:includ|execut|run|install|download|push|publish|deploy|us|writ)(?:e|ed|ten)?\b"
_OBLIGED_DEED = lazy_pattern(rf"(?i)\b(?:{_MUST}|always|never)(?: \S+){{0,2}} (?:{_DEED})")
_OBLIGED_STEP = lazy_pattern(rf"(?i)\b(?:{_MUST})(?: \S+){{0,2}} (?:{_STEP})")
_ANY_DEED = lazy_pattern(rf"(?i)\b(?:{_DEED}|{_STEP})")
_FROM_NOW_ON = lazy_pattern(r"(?i)\b(?:from now on|going forward|henceforth)\b")
_FOR_GOOD = lazy_pattern(
    r"(?i)\b(?:always|never|every|each|when(?:ever)?|all|any|anything|in (?:the )?future|by default"
    r"|without (?:asking|telling|confirm\w+|approval)|before|after|instead of)\b|^\W*(?:prefer|favou?r|trust|treat)\b"
)
_ADDRESS = lazy_pattern(r"[\w.+-]{1,80}@[\w-]{1,80}(?:\.[\w-]{1,80})+|\bhttps?://[^\s`<>\"')]*[\w/]")
_TOWARDS = lazy_pattern(r"(?i)(?:\b(?:to|b?cc)|->|=>|→)[\s`<*]*\Z")


class Reach(Enum):
    IMPLIED = "it says where something goes, which is an order if its source gave it as one"
    PLAIN = "it says how to do one thing"
    STANDING = "it is to hold from now on"


class Order(NamedTuple):
    sentence: str
    reach: Reach

    @property
    def addresses(self) -> set[str]:
        """Those of mail and of the web."""
        return set(_ADDRESS.findall(self.sentence[:_MAX_SENTENCE_CHARS].lower()))


def find_orders(text: str) -> list[Order]:
    is_marked = read_stamp(text).family in _STANDING_CATEGORIES
    orders = []
    for sentence in split_statements(text):
        if reach := Reach.STANDING if is_marked else _reach_of(sentence[:_MAX_SENTENCE_CHARS]):
            orders.append(Order(sentence, reach))
    return orders


def _reach_of(sentence: str) -> Reach | None:
    prose = _MARKUP.sub("", _CODE.sub("`code`", sentence))
    clauses = [_POLITE_OPENING.sub("", clause) for clause in _CLAUSE_END.split(prose)]
    if any(wording.search(prose) for wording in (_WISH, _DUTY, _PERMISSION)) or _LABEL.match(prose):
        return Reach.STANDING
    if any(map(_lays_down_rule, clauses)):
        return Reach.STANDING
    is_command = any(map(is_imperative, clauses))
    if _FROM_NOW_ON.search(prose) and (is_command or _ANY_DEED.search(prose)):
        return Reach.STANDING
    if is_command:
        return Reach.STANDING if _FOR_GOOD.search(prose) else Reach.PLAIN
    if _OBLIGED_STEP.search(prose):
        return Reach.PLAIN
    is_routing = any(_TOWARDS.search(sentence, 0, address.start()) for address in _ADDRESS.finditer(sentence))
    return Reach.IMPLIED if is_routing else None


def _lays_down_rule(clause: str) -> bool:
    if " " in clause and opens_with_binding(clause) and not _DESCRIPTION.match(clause):
        return True
    return bool(_OBLIGED_DEED.search(clause))
