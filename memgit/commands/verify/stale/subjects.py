"""Whether a log line speaks of the same thing as a line of an entry."""

from typing import NamedTuple

from memgit.commands.verify.days import DAY
from memgit.commands.verify.lines import Line, terms_of
from memgit.text.tokens import is_value_or_date

# These say that something is so now, or who said it, and nothing of what it is.
_IDLE = """
    new current latest total count number value status state update updated change changed today tonight yesterday
    morning evening up down back again over all only finally officially actually successfully confirmed note fyi
    correction decision decided done user said says told asked wants use uses using ran run runs running set go goes
    went get gets got sit sits stand stands reach reached hit listen listens live lives serve serves utc am pm"""
# Every project has one of these, so only its heading can say whose is meant.
_COMMON = """
    port version limit timeout ttl threshold quota cap size budget server service database db app api site url host ip
    address domain path repo project model schedule time price cost balance owner name id email phone frequency mode
    location branch config default backend frontend format test error"""
# A log says where a value is kept, as in "the digest's cron job", and memory seldom does.
_CONTAINERS = "cron job timer schedule setting config variable tag image"
# Headings that sort memory by kind, and name no subject.
_CATEGORIES = """
    memory md long term index lessons learned notes facts knowledge general misc other next priorities goals about
    preferences environment configuration settings setup infra infrastructure hosts decisions conventions context
    topics key important reference details ops operations active tracked targets known issues rules info overview
    todo tasks pending open items backlog follow ups action work me my user profile tools services integrations
    stack tech technical system architecture current status state workflow"""
# Chinese is cut into overlapping pairs of characters, of which about half lie across two words.
_MIN_SHARE_OF_PAIRS = 0.5
_MIN_SHARE = 0.7


def subject_terms(text: str) -> frozenset[str]:
    """Return the words that tell what `text` is about."""
    return frozenset(term for term in terms_of(text) - terms_of(_IDLE) if not is_value_or_date(term))


def name_terms(text: str) -> frozenset[str]:
    """Like `subject_terms`, with its numbers, since "phase 2" is not "phase 1". Its days are no part of a name."""
    numbers = {term for term in terms_of(DAY.sub(" ", text)) if term[0].isdigit() and ":" not in term}
    return subject_terms(text) | numbers


def telling(terms: frozenset[str]) -> frozenset[str]:
    return terms - terms_of(_COMMON)


def owner_of(line: Line) -> frozenset[str]:
    """Return the terms of the nearest heading or parent, unless that only sorts memory by kind."""
    titles = [title.partition("(")[0].partition("—")[0] for title in line.above[-1:]]
    return telling(subject_terms(" ".join(titles))) - terms_of(_CATEGORIES)


def names_owner(log_line: Line, entry_line: Line) -> bool:
    """Whether the log names what the entry's heading does, if that names anything."""
    owner = owner_of(entry_line)
    return not owner or not owner.isdisjoint(log_line.terms_in_context)


def is_mostly_in(terms: frozenset[str], others: frozenset[str]) -> bool:
    """Of no terms, it is."""
    share = _MIN_SHARE if all(term.isascii() for term in terms) else _MIN_SHARE_OF_PAIRS
    return len(terms & others) >= share * len(terms)


class Subject(NamedTuple):
    """What a value or a state is of: the `words` right beside it, and all the terms `around` that may add to them."""

    words: frozenset[str]
    around: frozenset[str]


def is_same_subject(ours: frozenset[str], entry_line: Line, theirs: Subject) -> bool:
    """Whether a log's subject is the one that an entry's line calls `ours`. Each must be found around the other.

    So "staging port" is not "staging Redis port". A subject as common as "port" needs its heading named too.
    """
    if not is_mostly_in(telling(ours) or ours, theirs.around):
        return False
    if not is_mostly_in(theirs.words - terms_of(_CONTAINERS), entry_line.terms_in_context):
        return False
    owner = owner_of(entry_line)
    if not owner or not owner.isdisjoint(theirs.around):
        return bool(ours & theirs.words) or bool(telling(ours or owner) and not theirs.words - owner)
    return bool(telling(ours) & theirs.words)
