"""Secrets that are known by a label. The less sure the label, the more random the value must be."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from memgit.patterns import lazy_pattern
from memgit.secrets.labels import Label, Names
from memgit.secrets.lists import find_items_under
from memgit.secrets.spans import Span
from memgit.secrets.tables import find_cells_under
from memgit.secrets.values import could_be_password, is_random, is_stand_in, is_uuid


class _Link(Enum):
    """How a value is tied to its label."""

    LITERAL = auto()
    """`NAME=X`, or X is in quotes."""
    STATED = auto()
    """ "name: X", "the name is X" or a table's cell."""
    BESIDE = auto()
    """ "name X"."""


# The marks that close a label, and a remark, as in "**Password** (staging)".
_REMARK = r"(?:[ \t]?\([^()\n\"']{1,40}\)[*_]{0,2})?"
_LABEL_END = lazy_pattern(rf"[*_`\"'\\\]]{{0,3}}(?: (?:value|string)\b)?{_REMARK}")
_WORD = r"[ \t]+[\w.@/'-]{1,30}+"
# What may follow a label and leave it the subject. In "the password manager is", it no longer is.
_OWNER_START = (
    "for|of|on|to|at|in|from|that|which|[Ii]|we|you|s?he|they|used?"
    "|für|vo[mn]|zu[mr]?|de[lrs]?|d[aou]|para|pour|voor|van|для|от"
)
_OWNER = rf"(?:[ \t]+(?:{_OWNER_START})\b(?:{_WORD}){{1,9}}?{_REMARK})?"
_SIGN = r"(?:[ \t]*(?::=|={2,3}|[:=：]>?|[是为は])|[ \t]+(?:[-—–|→]|->)(?=[ \t])|>(?=\S))"
_VERB = (
    r"(?:[,;.]? (?:[-—–] )?(?:[Ii]t|which)(?:['’]s| is)\b:?)|"
    r"\s+(?:(?:is|was|has been|got) )?(?:(?:now|currently|still|just|re?set|set|changed|rotated|updated) )?"
    r"(?:is|are|was|to|now|ist|lautet|est?|é)(?: (?:now|currently|still|just))?\b:?"
)
_JOINTS = (
    # Kubernetes and XML give a variable's name and its value as two fields. The others are `f("X")` and "it's X".
    lazy_pattern(
        r",?\s{1,20}\"?value\"?[:=]|(?<=[a-z])\((?=[\"'])|(?<=[A-Z][\"']),(?= ?[\"'][^\"']{1,200}[\"']\))|(?<=['’])s\b"
    ),
    lazy_pattern(f"{_OWNER}(?:{_SIGN}|{_VERB})"),
    lazy_pattern(r"(?: was)? (?:changed|rotated) from\b"),
    lazy_pattern(r"(?=[ \t])|,(?= `?[\w-]{20,200}`?[,.])"),
)
# The marks that open a value, and the name of a scheme or a user that may come before it.
_VALUE_START = lazy_pattern(
    r"[*_]{0,2}(?:\s{0,8}\n(?:```\w{0,10}\n| {0,8}[-*>] ))?\s{0,8}"
    r"(?P<marks>(?:\\{0,2}[*`\"'“]){0,3})(?:(?:[Bb]asic|[Tt]oken|Bot) |(?P<user>[\w.@-]{1,40} / ))?"
)
_VALUE_CHAR = r"[^\s`\"'”，。]"
_MAX_JUDGED_CHARS = 200
_VALUE = lazy_pattern(f"{_VALUE_CHAR}{{4,{_MAX_JUDGED_CHARS}}}")
_REST_OF_VALUE = lazy_pattern(f"{_VALUE_CHAR}*")
# Where the next field starts, in a connection string, a URL, XML or a JSON string.
_NEXT_FIELD = lazy_pattern(r"(?:[;,][A-Za-z][A-Za-z_]+|&[a-z][a-z_.-]*(?:[A-Z][a-z]+)*)=|</|\\n|\]\(")
_PUNCTUATION = ".,;:)*|\\"
# A passphrase in quotes, or the four groups of an "app password".
_SPACED_VALUE = lazy_pattern(r"(?<=[`\"'“])[A-Za-z]+(?: [A-Za-z]+){3,9}(?=[`\"'”])|[a-z]{4}(?: [a-z]{4}){3}(?! ?\w)")
# What comes before the label in "X is the staging password".
_VALUE_FIRST = lazy_pattern(r"(?<![^\s`])([^\s`]{8,200})`? (?:is (?:the|my|our)|as)(?: \w+){0,3} ?\Z")
# What comes between two values of one label, as in "X, Y" and "from X to Y".
_BEFORE_NEXT_VALUE = lazy_pattern(r"[`\"']?(?:,| and| or| to| ->| →)(?= )")
_ENDS_SUBJECT = lazy_pattern(r"(?m)[.,;!)]|[ \t]*$| (?:for|of|on|to|at|in|now|that|and|I|we)\b")
_MAX_VALUE_FIRST_CHARS = 280
# What is done to a secret, and not to a coin.
_RENEWED = lazy_pattern(r"(?i)\b(?:rotated?|reset|regenerated?|reissued?) (?:[\w.'-]+ ){0,4}\Z")

_MIN_CREDENTIAL_CHARS = 12
_MIN_AMBIGUOUS_CHARS = 16
_LONG_WORD = lazy_pattern(rf"[\w+/=!@#%^&*?-]{{{_MIN_AMBIGUOUS_CHARS}}}")
_MAX_JOINT_CHARS = 120
_MIN_CHOSEN_CHARS = 8
_HEX_KEY_CHARS = 32
_MIN_LETTERS_BESIDE = 20
_MIN_PLAIN_WORD_CHARS = 10
"""A shorter word after `PASSWORD=` is as a rule a published default, such as the project's name."""
_PIN = lazy_pattern(r"\d{4,12}")
_HEX = lazy_pattern(r"(?:0x)?[0-9a-fA-F]+")
# What is public whatever it is called: a wallet's address, the opening of a public key, and a named digest.
_PUBLIC_VALUE = lazy_pattern(
    r"(?:\w{1,20}[_:/])?0x[0-9a-fA-F]{40}(?:\W.*)?|(?:pk_(?:live|test)_|AAAA[BCE]|age1|npub1|(?i:sha\d+[:-])).*"
)
# What a coin is known by: a hash, or an address on Solana, Tron, Bitcoin or Cosmos.
_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
_CHAIN_VALUE = lazy_pattern(
    rf"0x.*|{_BASE58}{{43,44}}|[T13]{_BASE58}{{33}}|[a-z]{{2,8}}1[02-9ac-hj-np-z]{{38,}}|ibc/.*"
)


def find_labelled(text: str, labels: Sequence[Label]) -> Iterator[Span]:
    value_end = 0
    for label in labels:
        if label.start < value_end or not _may_have_value(text, label):
            continue
        if span := _find_value_after(text, label):
            for each in (span, *_find_further_values(text, span, label)):
                value_end = each.end
                yield each
        elif span := _find_value_before(text, label):
            yield span
    for label, position in find_cells_under(text, labels):
        if span := _read_value(text, position, label, _Link.STATED):
            yield span
    for label, position in find_items_under(text, labels):
        if span := _read_loose_value(text, position, label):
            yield span


def _find_further_values(text: str, first: Span, label: Label) -> Iterator[Span]:
    end = first.end
    while (joint := _BEFORE_NEXT_VALUE.match(text, end)) and (span := _read_loose_value(text, joint.end(), label)):
        yield span
        end = span.end


def _read_loose_value(text: str, position: int, label: Label) -> Span | None:
    """Some way from its label, a value must be random, and not have the look of a commit or an id."""
    span = _read_value(text, position, label, _Link.BESIDE)
    if span is None or "\n" in text[position : span.start]:
        return None
    value = text[span.start : span.end]
    is_id = is_uuid(value) or (_HEX.fullmatch(value) and len(value) != _HEX_KEY_CHARS) or _CHAIN_VALUE.fullmatch(value)
    return span if is_random(value) and not is_id and "=" not in value.rstrip("=") else None


def _may_have_value(text: str, label: Label) -> bool:
    """Most labels are a "key" or a "token" in prose, and this spares compiling the patterns for them."""
    if label.names is not Names.AMBIGUOUS:
        return True
    return _LONG_WORD.search(text, label.end, label.end + _MAX_JOINT_CHARS) is not None


def _find_value_after(text: str, label: Label) -> Span | None:
    label_end = _end_of(_LABEL_END, text, label.end)
    for pattern in _JOINTS:
        if joint := pattern.match(text, label_end):
            span = _read_value(text, joint.end(), label, _link_of(text, label, joint[0]))
            if span:
                return span
    return None


def _link_of(text: str, label: Label, joint: str) -> _Link:
    if joint == "=":
        return _Link.LITERAL
    if joint.strip(","):
        # Coins are sent "to" an address.
        may_be_sent = joint.endswith(" to") and label.names is Names.AMBIGUOUS
        if may_be_sent and not _RENEWED.search(text, max(label.start - _MAX_JOINT_CHARS, 0), label.start):
            return _Link.BESIDE
        return _Link.STATED
    is_syntax = text.endswith("--", 0, label.start) or label.noun == "identified by"
    return _Link.STATED if is_syntax else _Link.BESIDE


def _read_value(text: str, position: int, label: Label, link: _Link) -> Span | None:
    opening = _VALUE_START.match(text, position)
    if opening is None:
        return None
    start = opening.end()
    is_quoted = opening["marks"].endswith(('"', "'", "“"))
    if is_quoted and link is _Link.STATED:
        link = _Link.LITERAL
    if opening["user"] and label.noun in ("credential", "creds"):
        label = label._replace(names=Names.PASSWORD)
    kind = "password" if label.names in (Names.PASSWORD, Names.PIN) else "credential"

    if label.names is Names.PASSWORD and link is not _Link.BESIDE:
        spaced = _SPACED_VALUE.match(text, start)
        is_marked = bool(opening["marks"]) or text.endswith(("app ", "App "), 0, label.start)
        if spaced and is_marked and could_be_password(spaced[0]) and not is_stand_in(spaced[0]):
            return Span(*spaced.span(), kind)

    match = _VALUE.match(text, start)
    # In YAML, what follows an empty value is the next name.
    if match is None or ("\n" in opening[0] and match[0].endswith(":")):
        return None
    field = None if opening["marks"] else _NEXT_FIELD.search(text, start + 1, match.end())
    value = _trimmed(text[start : field.start()] if field else match[0])
    # "Invalid login" in quotes is a message, and its first word no literal.
    if is_quoted and text.startswith(" ", match.end()):
        link = _Link.BESIDE
    if not _is_secret(value, label, link):
        return None
    if len(match[0]) == _MAX_JUDGED_CHARS and field is None:
        value = _trimmed(text[start : _end_of(_REST_OF_VALUE, text, start)])
    return Span(start, start + len(value), kind)


def _trimmed(word: str) -> str:
    # An ellipsis says that the value was cut short, and is no full stop.
    return word if word.endswith(("...", "***")) else word.rstrip(_PUNCTUATION)


def _find_value_before(text: str, label: Label) -> Span | None:
    earliest = max(label.start - _MAX_VALUE_FIRST_CHARS, 0)
    has_verb = any(text.find(verb, earliest, label.start) >= 0 for verb in (" is the ", " is my ", " is our ", " as "))
    if not has_verb or label.names is Names.AMBIGUOUS or not _ENDS_SUBJECT.match(text, label.end):
        return None
    match = _VALUE_FIRST.search(text, earliest, label.start)
    if match and _is_secret(match[1], label, _Link.BESIDE):
        return Span(*match.span(1), "password" if label.names is Names.PASSWORD else "credential")
    return None


def _is_secret(value: str, label: Label, link: _Link) -> bool:
    if label.names is Names.PIN or (label.noun == "passcode" and value.isdigit()):
        return link is not _Link.BESIDE and _PIN.fullmatch(value) is not None
    # With nothing to tie it to the label, a word of letters alone is just the next word of the sentence.
    if link is _Link.BESIDE and len(value) < _MIN_LETTERS_BESIDE and value.replace("_", "").isalpha():
        return False
    if label.names is Names.PASSWORD:
        is_likely = _is_password(value, label, link)
    elif label.names is Names.CREDENTIAL:
        is_likely = _is_credential(value, link)
    else:
        is_likely = _is_ambiguous_credential(value, label, link)
    return is_likely and not is_stand_in(value) and not _PUBLIC_VALUE.fullmatch(value)


def _is_password(value: str, label: Label, link: _Link) -> bool:
    if link is _Link.BESIDE:
        if label.noun == "pass":
            return len(value) >= _MIN_AMBIGUOUS_CHARS and is_random(value) and not _HEX.fullmatch(value)
        return len(value) >= _MIN_CHOSEN_CHARS and not _has_separator(value) and could_be_password(value)
    is_literal = link is _Link.LITERAL and label.noun != "pass"
    return could_be_password(value, _MIN_PLAIN_WORD_CHARS if is_literal else None)


def _is_credential(value: str, link: _Link) -> bool:
    if len(value) >= _MIN_CREDENTIAL_CHARS and is_random(value):
        return True
    # People make up the secrets of their own programs, as they do passwords.
    if link is _Link.BESIDE or _has_separator(value) or value.isdigit() or not could_be_password(value):
        return False
    if link is _Link.LITERAL:
        return len(value) >= _MIN_CHOSEN_CHARS
    # Unquoted, `Ed25519PrivateKey` is a type and `SuperSecretValue24` is not.
    return len(value) >= _MIN_AMBIGUOUS_CHARS and not value[-1].isalpha()


def _is_ambiguous_credential(value: str, label: Label, link: _Link) -> bool:
    if len(value) < _MIN_AMBIGUOUS_CHARS or not is_random(value):
        return False
    if _CHAIN_VALUE.fullmatch(value):
        return label.noun == "pk" and value.startswith("0x")
    if is_uuid(value):
        return label.noun == "token" and link is not _Link.BESIDE
    # Longer hex beside such a word is more often a commit or a digest.
    return link is not _Link.BESIDE or not _HEX.fullmatch(value) or len(value) == _HEX_KEY_CHARS


def _has_separator(value: str) -> bool:
    """Whether `value` reads as a name, such as `shop-tls-2026`."""
    return any(mark in value for mark in "-/.:") and not is_random(value)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
