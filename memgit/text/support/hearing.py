"""Whether evidence shows a claim.

Each clause of the claim is held against the few lines that have most of it. They must have enough of its words, and
each of its values by the same words as in the claim, so "stars=1284, forks=97" does not show "97 stars". An *objection*
rules out support: another value or name in the same place, the opposite state, a denial, or a mere plan.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from memgit.text.subjects import bare_text
from memgit.text.support.clauses import Clause, is_open_task, is_tentative, read_clauses
from memgit.text.support.lines import has_share, plain_terms
from memgit.text.support.reading import COPULAS, Part, Standing
from memgit.text.support.values import PLAIN, Fit, Value, fit
from memgit.text.tokens import terms
from memgit.text.vocabulary import EVENT_VERBS, LIGHT_VERBS, STATE_SIDES

# With one of these a line has all the words of a claim, and says that it is over, or not yet so, or untrue.
_UNDOING = terms(
    "quit dropped removed abandoned cancelled postponed refused denied against false doubt unclear wants ex "
    "almost nearly half partly partially rarely hardly seldom"
)

_LINES_PER_CLAUSE = 3
# What those lines must have of a claim's words, and what is enough where a value agrees as well.
_MIN_WORD_SHARE = 0.55
_MIN_WORD_SHARE_WITH_VALUE = 1 / 3
# A claim of more words than this is a summary, and is expected to put some things in its own way.
_MAX_SHORT_CLAIM_WORDS = 6
_MAX_SHORT_CLAIM_CLAUSES = 3
# What a clause of the evidence must have of a claim's clause to speak of the same, and of a summary's clause.
_MIN_COUNTERPART_SHARE = 1 / 3
_MIN_SUMMARY_COUNTERPART_SHARE = 2 / 3
_MIN_ROOT_CHARS = 5
# A summary may count for itself up to here: "4 patches".
_MAX_OWN_COUNT = 9
# A word belongs to a value if it is no further than this.
_REACH = 12
# Another value has taken the claim's words if they are this much closer to it.
_RIVAL_MARGIN = 1.2


class _Candidate(NamedTuple):
    """A value of the evidence that may be the claimed one. `affinity` is how close the two stand to the same words."""

    fit: Fit
    affinity: float
    amount: float


class Hearing:
    """A claim, and the lines of evidence that bear on it."""

    def __init__(self, lines: Sequence[str], claim: str) -> None:
        self._claim = claim
        self._claimed = read_clauses(bare_text(claim))
        self._words = frozenset[str]().union(*(clause.words for clause in self._claimed))
        self._is_summary = len(self._claimed) > _MAX_SHORT_CLAIM_CLAUSES
        self._all_terms = frozenset[str]().union(*map(plain_terms, lines))
        self._heading_terms = frozenset[str]().union(*(plain_terms(line) for line in lines if line.startswith("#")))
        self._lines = self._closest_lines(lines)

    def _closest_lines(self, lines: Sequence[str]) -> list[str]:
        claimed = plain_terms(bare_text(self._claim))
        shared = {line: common for line in lines if (common := plain_terms(line) & claimed)}
        chosen: set[str] = set()
        for clause in self._claimed:
            ranked = sorted(shared, key=lambda line: (-_overlap(clause, shared[line]), -len(shared[line])))
            chosen.update(ranked[:1])
            chosen.update(line for line in ranked[1:_LINES_PER_CLAUSE] if clause.terms & shared[line])
        return [line for line in shared if line in chosen]

    @cached_property
    def _shown(self) -> list[Clause]:
        return [clause for line in self._lines for clause in read_clauses(line)]

    def is_shown(self) -> bool:
        if not self._has_enough_words():
            return False
        if not all(clause.tickets <= self._all_terms for clause in self._claimed):
            return False
        return all(self._has_states(clause) and self._has_values(clause) for clause in self._claimed)

    def _has_enough_words(self) -> bool:
        lines = [plain_terms(line) | _states_in(line) | self._heading_terms for line in self._lines]
        # Words that are scattered over a section, one to a line, say nothing together.
        claimed = (plain_terms(bare_text(self._claim)) | self._words) - LIGHT_VERBS
        if max((len(line & claimed) for line in lines), default=0) < min(len(self._words), 2):
            return False
        has_value = any(not value.is_date or value.is_bound for clause in self._claimed for _, value in clause.values)
        shown = _with_other_forms(frozenset[str]().union(*lines), self._words)
        if has_value:
            return has_share(_MIN_WORD_SHARE_WITH_VALUE, self._words, shown)
        return has_share(_MIN_WORD_SHARE, self._words, shown) and self._predicates() <= shown and self._has_names()

    def _has_names(self) -> bool:
        """With no value to go by, names are what a claim depends on. The capital that opens it may be none."""
        names = [name for clause in self._claimed for name in _names(clause) if name[-1].position]
        return self._is_summary or all(self._all_terms.intersection(part.term for part in name) for name in names)

    def _predicates(self) -> set[str]:
        """Return the point of each clause that ends as "backups are encrypted" does. A state has other words too.

        In a short claim, the verb of "the job crashes at night" is the point as well.
        """
        ends = [clause.parts[-1] for clause in self._claimed if not self._is_summary]
        points = [part for part in ends if part.link in COPULAS]
        if len(self._words) <= _MAX_SHORT_CLAIM_WORDS:
            points += [part for clause in self._claimed for part in clause.parts[1:] if _may_be_verb(part)]
        return {part.term for part in points if part.term not in STATE_SIDES} & self._words

    def _has_states(self, clause: Clause) -> bool:
        """Whether a state that ends the clause, as in "#12 is merged", is said of no other ticket."""
        last = next((part for part in reversed(clause.parts) if part.value is None), None)
        # "files" has the stem of "filed".
        if last is None or last.term not in STATE_SIDES or last.token.spelling.endswith("s"):
            return True
        return any(shown.has_state(last.term) and not shown.is_about_other_tickets(clause) for shown in self._shown)

    def _has_values(self, clause: Clause) -> bool:
        for part, value in clause.values:
            if not self._may_be_unsaid(value) and self._fit_of(part, value, clause) is not Fit.SHOWS:
                return False
        return True

    def _may_be_unsaid(self, value: Value) -> bool:
        if value.is_bound:
            return False
        # An entry is often dated by the day of its log, which the log does not spell out.
        is_own_count = self._is_summary and value.kind == PLAIN and value.amount in range(_MAX_OWN_COUNT + 1)
        return value.is_date or is_own_count

    def _fit_of(self, part: Part, value: Value, clause: Clause) -> Fit | None:
        """Judge a claimed value by the one that stands closest to its words. None if nothing speaks of it."""
        candidates = list(self._candidates(part, value, clause))
        if not candidates:
            return None
        closest = {found: max((one.affinity for one in candidates if one.fit is found), default=-1) for found in Fit}
        best = max(Fit, key=closest.__getitem__)
        if not value.is_bound:
            return Fit.SHOWS if _RIVAL_MARGIN * closest[Fit.SHOWS] >= closest[best] else best
        # Many a number meets a bound by chance. But a bound is set near the value that it is about.
        nearest = min(candidates, key=lambda one: abs(one.amount - value.amount))
        is_chance = nearest.fit is Fit.EXCLUDES or closest[Fit.SHOWS] == closest[Fit.EXCLUDES]
        return Fit.OPEN if best is Fit.SHOWS and is_chance else best

    def _candidates(self, part: Part, value: Value, clause: Clause) -> Iterator[_Candidate]:
        context = _nearness(part, clause.line)
        own_context = _nearness(part, clause.parts)
        for shown in self._shown:
            # A clause with words of its own, and none of the claim's, counts something else.
            speaks_of = shown.line_words if value.is_bound or not shown.words else shown.words
            if own_context and not self._is_summary and self._words.isdisjoint(speaks_of):
                continue
            for other, other_value in shown.values:
                found = fit(value, other_value)
                if found is None or (found is not Fit.SHOWS and not self._is_rival(other, part, clause)):
                    continue
                if not self._counts_for(other, part):
                    found = Fit.OPEN
                # An equal value is seldom chance, so only a rival in a clause with the very words unseats it.
                if found is Fit.SHOWS or value.is_bound:
                    yield _Candidate(found, _affinity(context, _nearness(other, shown.line)), other_value.amount)
                elif own_context.keys() & shown.terms:
                    yield _Candidate(found, _affinity(own_context, _nearness(other, shown.parts)), other_value.amount)

    def _is_rival(self, shown: Part, claimed: Part, clause: Clause) -> bool:
        """The 10 of "7/10" is no rival of the 7, if the claim has both."""
        return self._counts_for(shown, claimed) and (shown.term == claimed.term or shown.term not in clause.terms)

    def _counts_for(self, shown: Part, claimed: Part) -> bool:
        """Whether the evidence asserts a part at least as firmly as the claim does."""
        if shown.standing is Standing.ASSERTED or claimed.standing is not Standing.ASSERTED:
            return True
        return shown.standing is Standing.UNSETTLED and self._is_tentative

    @cached_property
    def _is_tentative(self) -> bool:
        return is_tentative(self._claim)

    def has_objection(self) -> bool:
        return any(self._objects_to(clause) for clause in self._claimed)

    def _objects_to(self, clause: Clause) -> bool:
        for part, value in clause.values:
            is_checked = not self._is_summary or not self._may_be_unsaid(value)
            if is_checked and self._fit_of(part, value, clause) in (Fit.EXCLUDES, Fit.OPEN):
                return True
        # What a summary may leave unsaid must still not differ under the very same words.
        same_words = [shown for shown in self._shown if clause.words and shown.words == clause.words]
        if same_words and all(map(clause.differs_by_value, same_words)):
            return True
        counterparts = self._counterparts(clause)
        return bool(counterparts) and all(self._differs(clause, shown) for shown in counterparts)

    def _counterparts(self, clause: Clause) -> list[Clause]:
        """Return the clauses of the evidence that have most of this one."""
        overlaps = [_overlap(clause, shown.terms) for shown in self._shown]
        most = max(overlaps, default=0)
        share = _MIN_SUMMARY_COUNTERPART_SHARE if self._is_summary else _MIN_COUNTERPART_SHARE
        if most < share * _overlap(clause, clause.terms):
            return []
        return [shown for shown, overlap in zip(self._shown, overlaps, strict=True) if overlap == most]

    def _differs(self, clause: Clause, shown: Clause) -> bool:
        return (
            clause.differs_by_denial(shown)
            or clause.state_opposed_by(shown) is not None
            or self._only_mentions(clause, shown)
            or self._has_other_word(clause, shown)
            or self._reports_done(clause, shown)
            or (not self._is_summary and self._differs_on_close_reading(clause, shown))
        )

    def _differs_on_close_reading(self, clause: Clause, shown: Clause) -> bool:
        """A summary takes liberties with its source that a short claim does not."""
        return (
            self._has_other_name(clause, shown)
            or clause.swaps_roles_of(shown)
            or _lacks_denial(clause, shown)
            or _is_about_a_possession(clause, shown)
            or _is_about_a_possession(shown, clause)
            or (not clause.values and not _UNDOING.isdisjoint(shown.words - self._words))
        )

    def _reports_done(self, clause: Clause, shown: Clause) -> bool:
        """Whether the claim is a task, and the evidence has its verb, or one such as "got", in the past tense."""
        if not is_open_task(self._claim):
            return False
        spellings = {part.token.spelling.lower() for part in clause.line}
        for part in shown.parts:
            word = part.token.spelling.lower()
            is_past = word in EVENT_VERBS or word == "done" or (word.endswith("ed") and part.term in clause.terms)
            if is_past and word not in spellings and part.standing is Standing.ASSERTED and not part.is_denied:
                return True
        return False

    def _only_mentions(self, clause: Clause, shown: Clause) -> bool:
        """Whether a word of the claim is there only as a plan, or as what was replaced."""
        for part in clause.parts:
            same = [other for other in shown.line if other.term == part.term]
            if same and not any(self._counts_for(other, part) for other in same):
                return True
        return False

    def _has_other_word(self, clause: Clause, shown: Clause) -> bool:
        """Whether the line lacks a word, and has another by the same neighbour: "staging port", "production port"."""
        is_short = len(self._words) <= _MAX_SHORT_CLAIM_WORDS
        missing = clause.words - _with_other_forms(shown.line_words, clause.words)
        for position, part in enumerate(clause.parts):
            if part.term not in missing or not (part.is_name or is_short):
                continue
            if part.term in STATE_SIDES and shown.has_state(part.term):
                continue
            for rival in _in_place_of(position, clause.parts, shown.line):
                # A capital at the start of a line makes no name.
                is_alike = rival.is_name == part.is_name or (is_short and 0 in (rival.position, part.position))
                if is_alike and self._is_new_word(rival):
                    return True
        return False

    def _has_other_name(self, clause: Clause, shown: Clause) -> bool:
        """Whether the evidence lacks a whole name of the clause, and has one that the claim lacks."""
        lacks_name = any(self._all_terms.isdisjoint(part.term for part in name) for name in _names(clause))
        return lacks_name and any(all(map(self._is_new_word, name)) for name in _names(shown))

    def _is_new_word(self, shown: Part) -> bool:
        return shown.value is None and shown.term not in self._words and shown.term not in LIGHT_VERBS


def _may_be_verb(part: Part) -> bool:
    return not part.link and not part.is_predicate and part.token.spelling.endswith("s")


def _states_in(line: str) -> set[str]:
    """The plain terms have no "on" and no "required"."""
    return {word for clause in read_clauses(line) for word in clause.words if word in STATE_SIDES}


def _lacks_denial(clause: Clause, shown: Clause) -> bool:
    """Whether the claim denies something, and the line says nothing of it: "alerts never arrive", "fixed alerts"."""
    denied = {part.term for part in clause.parts if part.is_denied}
    return bool(denied) and denied.isdisjoint(shown.line_words) and not any(part.is_denied for part in shown.line)


def _is_about_a_possession(clause: Clause, other: Clause) -> bool:
    """Whether `clause` is about "the user's sister", and `other` about the user."""
    if len(clause.parts) < 2:
        return False
    owner, owned = clause.parts[:2]
    return owned.link == "s" and owner.term == other.parts[0].term and owned.term not in other.line_words


def _overlap(clause: Clause, terms: frozenset[str]) -> int:
    """Count the clause's terms among `terms`, and its values and tickets twice."""
    return sum(1 if term[0].isalpha() else 2 for term in clause.terms & terms - LIGHT_VERBS)


def _with_other_forms(shown: frozenset[str], claimed: frozenset[str]) -> frozenset[str]:
    """Add the claimed words that are there in a longer or shorter form, as "deploy" is in "deployment"."""
    roots = [word for word in shown if len(word) >= _MIN_ROOT_CHARS and word.isalpha()]
    missing = [word for word in claimed - shown if len(word) >= _MIN_ROOT_CHARS and word.isalpha()]
    return shown | {word for word in missing if any(word.startswith(root) or root.startswith(word) for root in roots)}


def _names(clause: Clause) -> list[list[Part]]:
    """Return each run of names, such as "North Harbour"."""
    return [list(run) for is_name, run in groupby(clause.parts, key=lambda part: part.is_name) if is_name]


def _nearness(part: Part, around: Sequence[Part]) -> dict[str, float]:
    """Return the words around a value, each with a weight that falls with its distance."""
    weights: dict[str, float] = {}
    first = max(part.position - around[0].position - _REACH, 0)
    for other in around[first : first + 2 * _REACH + 1]:
        distance = abs(other.place - part.place)
        if other.value is None and distance <= _REACH:
            weights[other.term] = max(weights.get(other.term, 0), 1 / distance)
    return weights


def _affinity(ours: dict[str, float], theirs: dict[str, float]) -> float:
    return sum(weight * theirs.get(word, 0) for word, weight in ours.items())


def _in_place_of(position: int, claimed: Sequence[Part], line: Sequence[Part]) -> Iterator[Part]:
    """Yield the parts of `line` that are joined to a neighbour of the claimed part in the way that it is."""
    part = claimed[position]
    before = claimed[position - 1] if position else None
    after = next((other for other in claimed[position + 1 :] if other.term not in LIGHT_VERBS), None)
    for left, right in pairwise(other for other in line if other.term not in LIGHT_VERBS):
        if left.clause != right.clause:
            continue
        if before and line[right.position - 1].term == before.term and right.link == part.link:
            yield right
        if after and right.term == after.term and right.link == after.link:
            yield left
