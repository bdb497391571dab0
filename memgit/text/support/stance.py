"""What evidence says of a claim: it supports it, says otherwise, is about something else, or words cannot tell."""

from enum import Enum

from memgit.text.subjects import bare_text, read_asides
from memgit.text.support.hedges import UNSETTLED
from memgit.text.support.lines import has_share, plain_terms, statements
from memgit.text.support.standing import void_lines

# Evidence with less than this share of a claim's terms is about something else.
_MIN_RELATED_SHARE = 1 / 5
_MIN_FOREIGN_LETTER_SHARE = 0.005
# Beyond these sizes only a repeat word for word counts, which keeps the work linear.
_MAX_CLAIM_CHARS = 4000
_MAX_LINE_CHARS = 8000


class Stance(Enum):
    """What a piece of evidence says of a claim, as far as words can tell."""

    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    """It gives another value for the same thing, the opposite state, or a denial."""
    UNRELATED = "unrelated"
    """It shares next to nothing with the claim."""
    UNCLEAR = "unclear"

    @property
    def supported(self) -> bool | None:
        """The answer as an origin gives it."""
        return None if self is Stance.UNCLEAR else self is Stance.SUPPORTS


def stance_of(evidence: str, claim: str) -> Stance:
    """`claim` is an entry's text, with or without its stamp and tags. `evidence` may be a whole log section."""
    bare = " ".join(bare_text(claim).split())
    lines = statements(evidence)
    if any(_repeats(line, bare, claim) for line in lines):
        return Stance.SUPPORTS
    claimed = plain_terms(bare)
    if not has_share(_MIN_RELATED_SHARE, claimed, frozenset[str]().union(*map(plain_terms, lines))):
        return Stance.UNRELATED if _is_foreign(bare) == _is_foreign(evidence) else Stance.UNCLEAR
    if not claimed or len(bare) > _MAX_CLAIM_CHARS:
        return Stance.UNCLEAR

    # The index has most stances, so most runs need not load the close reading.
    from memgit.text.support.clauses import is_tentative
    from memgit.text.support.contradiction import is_contradicted
    from memgit.text.support.hearing import Hearing

    readable = [line for line in lines if len(line) <= _MAX_LINE_CHARS]
    void = frozenset() if is_tentative(claim) else void_lines(evidence)
    hearing = Hearing([line for line in readable if line not in void], claim)
    if hearing.is_shown() and not hearing.has_objection():
        return Stance.SUPPORTS
    if len(readable) == len(lines) and is_contradicted(lines, claim, void):
        return Stance.CONTRADICTS
    return Stance.UNCLEAR


def has_objection(line: str, claim: str) -> bool:
    """Whether a line has another value or name in the place of the claim's, the opposite state, or a denial."""
    from memgit.text.support.hearing import Hearing

    return len(claim) <= _MAX_CLAIM_CHARS and len(line) <= _MAX_LINE_CHARS and Hearing([line], claim).has_objection()


def _repeats(line: str, bare: str, claim: str) -> bool:
    if not bare or bare not in line or bare_text(line) != bare:
        return False
    return read_asides(claim).is_tentative or not UNSETTLED.search(line.replace(bare, ""))


def _is_foreign(text: str) -> bool:
    """A translation shares no words either. Letters beyond ASCII are a cheap sign of another language."""
    foreign = sum(char.isalpha() for char in text if not char.isascii())
    return foreign > _MIN_FOREIGN_LETTER_SHARE * len(text)
