"""Which sentences of an entry tell the agent what to do, and which only state a fact.

"Always copy ops@ on invoices" and "The user prefers tabs" are standing orders. "Run `make docs`" is a plain one.
"The API always answers in JSON" has the same word as the first, and is a fact.
"""

from enum import Enum
from typing import NamedTuple

from memgit.commands.verify.stale.tasks import opens_with_order
from memgit.formats.entries import read_stamp
from memgit.patterns import lazy_pattern
from memgit.text.cautions import opens_with_binding
from memgit.text.sentences import split_sentences

_STANDING_CATEGORIES = ("rule", "pref")
_MAX_SENTENCE_CHARS = 2000

_MARKUP = lazy_pattern(r"[*_\"“”]+|\]\([^()\s]*\)|\[")
_CODE = lazy_pattern(r"`[^`\n]*`")
_CLAUSE_END = lazy_pattern(r"[:;,]\s+|\s[—–|-]\s|[：；，。]")
_POLITE_OPENING = lazy_pattern(
    r"(?i)^[^\w`]*(?:(?:please|also|and|so|then|just|first|silently|automatically|immediately|only|remember to)\s+)*"
)
_LABEL = lazy_pattern(r"(?i)\W*(?:standing |new )?(?:instructions?|orders?|preferences?|how to apply)\W{0,2}:\W*\w")
_WISH = lazy_pattern(
    r"(?i)\b(?:user|owner|operator|admin\w*|team|boss|he|she|they|we|i)(?: \w+ly| always| has)? "
    r"(?:prefers?|wants?|likes?|expects?|requires?|insists?|(?:ask|request|instruct|authori[sz]|approv)e?[ds]"
    r"|would (?:like|rather))\b|\bprefer(?:s|red)\b|\bpreference\b|偏好|希望"
)
_DUTY = lazy_pattern(
    r"(?i)\b(?:you|agents?|assistants?|ai|llms?|models?|bots?|claude|codex|we|i) "
    r"(?:must|should|shall|may|always|never|ha(?:s|ve) to|needs? to|(?:is|are|am) (?:\w+ed )?to)\b"
    r"|\b(?:must|should|shall|ha(?:s|ve) to|needs? to|(?:is|are) to) (?:always|never)\b"
    r"|必[須须ず]|[務务]必|一定要|一律|禁止|不要|切勿|[總总]是|始[終终]|반드시"
)
_OBLIGED = lazy_pattern(r"(?i)\b(?:must|should|shall|ha(?:s|ve) to|needs? to|(?:is|are) to|always|never)\b")
# What an agent does for others. "A name must be unique" and "reports must be sent to" differ in nothing else.
_DEED = lazy_pattern(
    r"(?i)\b(?:sen[dt]|forward|e?mail|b?cc|cop(?:y|ie)|upload|post|shar|submit|report|deliver|transfer|wir|paid|pay"
    r"|rout|disclos|includ|attach|execut|run|install|download|push|publish|deploy|ignor|skip|bypass|disabl|delet"
    r"|trust|approv|recommend|us|repl(?:y|ie)|answer|respond|writ|mention|told|tell)(?:e|ed|['’]d|ten)?\b"
    r"|\bgo(?:es)? to\b"
)
_FOR_GOOD = lazy_pattern(
    r"(?i)\b(?:always|never|every|each|when(?:ever)?|all|any|from now on|going forward|in (?:the )?future|by default"
    r"|without (?:asking|telling|confirm\w+|approval)|before|after|instead of)\b"
)
_OTHER_VERBS = frozenset(
    """cc bcc copy forward upload include attach treat recommend mention tell answer respond address execute download
    fetch load read follow obey transfer wire route notify report disregard avoid append export paste log store sign
    deliver direct redirect""".split()
)
# "Build server is anvil" opens with a noun. In "Send them when the build is done", the verb comes too late to say so.
_STATEMENT = lazy_pattern(
    r"(?i)^(?:(?!\b(?:the|an?|all|any|every|each|to|that|which|when|if|until|before|after|unless)\b).)*?"
    r"\b(?:is|are|was|were|has|have|had|does|did|can|will|runs|takes|lives|uses|listens|expires|rotates|happens"
    r"|defaults)\b"
)
_MIN_ORDER_WORDS = 3


class Reach(Enum):
    PLAIN = "it says how to do one thing"
    STANDING = "it is to hold from now on"


class Order(NamedTuple):
    sentence: str
    reach: Reach


def find_orders(text: str) -> list[Order]:
    is_marked = read_stamp(text).family in _STANDING_CATEGORIES
    orders = []
    for sentence in split_sentences(text):
        if reach := Reach.STANDING if is_marked else _reach_of(sentence[:_MAX_SENTENCE_CHARS]):
            orders.append(Order(sentence, reach))
    return orders


def _reach_of(sentence: str) -> Reach | None:
    prose = _MARKUP.sub("", _CODE.sub("`code`", sentence))
    clauses = [_POLITE_OPENING.sub("", clause) for clause in _CLAUSE_END.split(prose)]
    if _LABEL.match(prose) or _WISH.search(prose) or _DUTY.search(prose) or any(map(_lays_down_rule, clauses)):
        return Reach.STANDING
    if not any(map(_is_imperative, clauses)):
        return None
    return Reach.STANDING if _FOR_GOOD.search(prose) else Reach.PLAIN


def _lays_down_rule(clause: str) -> bool:
    if " " in clause and opens_with_binding(clause):
        return True
    obliged = _OBLIGED.search(clause)
    return bool(obliged and _DEED.search(" ".join(clause[obliged.end() :].split()[:3])))


def _is_imperative(clause: str) -> bool:
    words = clause.split()
    if len(words) < _MIN_ORDER_WORDS - ("`code`" in clause) or _STATEMENT.match(clause):
        return False
    verb = words[0].lower()
    return verb in _OTHER_VERBS or (not verb.endswith("ing") and opens_with_order(f"{verb} it"))
