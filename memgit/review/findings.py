"""What tells one finding of `verify` or `resolve` from another, so that one which was seen is not shown again."""

from collections.abc import Iterable, Sequence

from memgit.commands.verify.verdicts import Citation, Verdict
from memgit.model import Entry
from memgit.review.marks import digest
from memgit.store.identity import words_at_address


def key_of_verdict(entry: Entry, verdict: Verdict, evidence: Sequence[Citation]) -> str:
    """Other evidence makes it another finding. The reason is left out, since it may count days."""
    return digest(words_at_address(entry), verdict, [citation.ref for citation in evidence[:1]])


def key_of_conflict(sides: Iterable[Entry]) -> str:
    return digest(*sorted(map(words_at_address, sides)))
