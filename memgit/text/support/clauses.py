"""The clauses of a line, and how one of a claim compares with one of the evidence."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from memgit.patterns import lazy_pattern
from memgit.text.subjects import bare_text, read_asides
from memgit.text.support.hedges import TASK, UNSETTLED
from memgit.text.support.reading import Part, read_parts
from memgit.text.support.values import Fit, fit
from memgit.text.tokens import Sort
from memgit.text.vocabulary import LIGHT_VERBS, STATE_SIDES

_OPEN_TASK = lazy_pattern(
    r"(?i)\[ \]|\b(?:to-?do|yet to|still (?:ha(?:ve|s)|needs?) to|waiting (?:for|on)|awaiting)\b"
    r"|(?:^|\] )\W*(?:(?:I|we) )?(?:need|have|remember) to\b"
)


class Clause:
    """`words` are the terms other than values, and than verbs that fit any subject."""

    def __init__(self, parts: Sequence[Part], line: Sequence[Part], line_words: frozenset[str]) -> None:
        self.parts = parts
        self.line = line
        self.line_words = line_words
        self.words = _words(parts)
        self.terms = frozenset(part.term for part in parts)
        self.values = [(part, part.value) for part in parts if part.value]
        self.tickets = {part.term for part in parts if part.token.sort is Sort.TICKET}

    def has_state(self, state: str) -> bool:
        """Whether it has this word for a state, or one that means the same."""
        return any(STATE_SIDES.get(word) == STATE_SIDES[state] for word in self.terms)

    def is_about_other_tickets(self, other: "Clause") -> bool:
        return bool(self.tickets and other.tickets) and self.tickets.isdisjoint(other.tickets)

    def state_opposed_by(self, other: "Clause") -> Part | None:
        """Return a state of this clause that `other` lacks, and has the opposite of."""
        properties = {STATE_SIDES[word][0] for word in other.words - self.words if word in STATE_SIDES}
        for part in self.parts:
            if part.term in STATE_SIDES and STATE_SIDES[part.term][0] in properties and not other.has_state(part.term):
                return part
        return None

    def differs_by_value(self, other: "Clause") -> bool:
        """Whether `other` has, for one of these values, only some that exclude it."""
        fits = ({fit(ours, theirs) for _, theirs in other.values} - {None} for _, ours in self.values)
        return any(found == {Fit.EXCLUDES} for found in fits)

    def differs_by_denial(self, other: "Clause") -> bool:
        """Whether one denies something that both speak of, and the other denies none of that."""
        common = self.terms & other.terms
        return self._denies_any(common) != other._denies_any(common)

    def swaps_roles_of(self, other: "Clause") -> bool:
        """Whether two words have traded places and the rest has not: "from A to B" and "from B to A"."""
        ours = [part for part in self.parts if part.term in other.terms]
        theirs = [part for part in other.parts if part.term in self.terms]
        if len(ours) != len(theirs):
            return False
        moved = [number for number, part in enumerate(ours) if part.term != theirs[number].term]
        if len(moved) != 2:
            return False
        first, last = moved
        # "A is B" is "B is A", and "A owns B" is "B is owned by A".
        link = ours[last].link
        return link == theirs[last].link and (last > first + 1 or link in ("to", "from", "than"))

    def _denies_any(self, terms: frozenset[str]) -> bool:
        return bool(terms - {part.term for part in self.parts if not part.is_denied})


@lru_cache(maxsize=1 << 10)
def read_clauses(text: str) -> tuple[Clause, ...]:
    line = read_parts(text)
    line_words = _words(line)
    return tuple(Clause(list(parts), line, line_words) for _, parts in groupby(line, key=lambda part: part.clause))


def is_tentative(claim: str) -> bool:
    """Whether a claim is itself a plan, a task or a question."""
    bare = bare_text(claim)
    return read_asides(claim).is_tentative or bool(UNSETTLED.search(bare) or TASK.match(bare)) or is_open_task(claim)


def is_open_task(claim: str) -> bool:
    return bool(_OPEN_TASK.search(claim))


def _words(parts: Sequence[Part]) -> frozenset[str]:
    return frozenset(part.term for part in parts if part.value is None) - LIGHT_VERBS
