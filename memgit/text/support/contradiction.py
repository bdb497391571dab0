"""Whether evidence says otherwise than a claim. A wrong yes calls a good entry false, so any doubt means no.

A clause of the evidence must have the words of the claim's clause and no others, and so be about the same thing. It
must give another value, the opposite state or a denial, and so must every other clause with those words. No line may
have the claim's value. `names.py` does the same for a name.
"""

from collections.abc import Collection, Sequence
from itertools import takewhile

from memgit.patterns import lazy_pattern
from memgit.text.subjects import bare_text, read_asides
from memgit.text.support.clauses import Clause, is_tentative, read_clauses
from memgit.text.support.lines import has_share, plain_terms
from memgit.text.support.names import names_another, without_reporting
from memgit.text.support.reading import Part, Standing
from memgit.text.support.values import Fit, Value, fit
from memgit.text.tokens import has_cjk, stem
from memgit.text.vocabulary import (
    ATTRIBUTES,
    EVENT_VERBS,
    LIGHT_VERBS,
    MANY_VALUED,
    MEASURING_VERBS,
    RECURRING,
    STATE_SIDES,
)

# A rule or a lesson is often drawn from a log of the opposite, and the past may well differ from what a log reports.
_NOT_A_PRESENT_FACT = lazy_pattern(
    r"(?i)\b(?:never|always|avoid|should\w*|must\w*|used to|until|was|were|had)\b|(?:^|[.:;—] )\W*(?:do not|don.t)\b"
)
_PAST = lazy_pattern(r"(?i)\b(?:was|were|had)\b(?! ?[$€£]?\d[^\s)]*\))")
_TURN = lazy_pattern(r"(?i)\b(?:it|now|then|again|back|fixed|resolved|works|done|actually|instead|correction)\b")
# The entry may have the total.
_SUM = lazy_pattern(r"(?i)\b(?:plus|another|join(?:s|ed)?)\b")
_STORY_LINES = 3
# These say that a thing has a value, or got it, and nothing of which thing.
_NEUTRAL_VERBS = MEASURING_VERBS | frozenset(
    map(stem, "listens set moved changed switched raised lowered bumped upgraded updated confirmed today".split())
)
_OUTCOMES = frozenset({"succeeded", "passed", "failed"})
# A thing needs one version of another, and "project" is more often the subject than a label.
_TAKES_MANY = MANY_VALUED - {stem("needs"), stem("project")}
# A longer entry gathers several reports, and one source need not agree with them all.
_MAX_CLAUSES = 3
# What the evidence must have of all the claim's words.
_MIN_WORD_SHARE = 3 / 4


def is_contradicted(lines: Sequence[str], claim: str, void: Collection[str]) -> bool:
    """A `void` line states no fact."""
    bare = bare_text(claim)
    claimed = read_clauses(bare)
    # Pairs of characters are too rough to say that two clauses are about one thing.
    if not 0 < len(claimed) <= _MAX_CLAUSES or has_cjk(bare):
        return False
    if is_tentative(claim) or _NOT_A_PRESENT_FACT.search(bare):
        return False
    # An entry that says "(was 8443)" may cite the log of that time.
    if any(plain_terms(was) <= plain_terms(line) for was in read_asides(claim).former_value for line in lines):
        return False
    renaming = [line for line in lines if names_another(line, bare, lines)]
    if renaming:
        return _is_last_word(renaming, lines, void)
    words = claimed[0].line_words.difference(STATE_SIDES)
    if not has_share(_MIN_WORD_SHARE, words, frozenset[str]().union(*map(plain_terms, lines))):
        return False
    return any(_is_clause_contradicted(clause, lines, void) for clause in claimed)


def _is_clause_contradicted(clause: Clause, lines: Sequence[str], void: Collection[str]) -> bool:
    if any(part.standing is not Standing.ASSERTED for part in clause.parts):
        return False
    topic = clause.words.difference(STATE_SIDES) | _qualifiers(clause)
    if not topic:
        return False
    on_topic = [line for line in lines if topic <= plain_terms(line)]
    about = [shown for line in on_topic for shown in read_clauses(without_reporting(line)) if topic <= shown.words]
    if not about or not all(_says_otherwise(shown, clause) for shown in about):
        return False
    return _is_last_word(on_topic, lines, void) and not _is_said_elsewhere(clause, topic, about, lines)


def _is_last_word(on_topic: Sequence[str], lines: Sequence[str], void: Collection[str]) -> bool:
    """A log tells what was wrong and then what was done, and the entry has the outcome."""
    if any(line in void or _PAST.search(line) or _SUM.search(line) for line in on_topic):
        return False
    story = lines[lines.index(on_topic[-1]) + 1 :][:_STORY_LINES]
    return not any(map(_TURN.search, story))


def _qualifiers(clause: Clause) -> set[str]:
    """Return the words of the claim's clauses that have no value and no state: "In winter, the shop opens at 10"."""
    stating = {part.clause for part in clause.line if part.value or part.term in STATE_SIDES}
    return {part.term for part in clause.line if part.clause not in stating} - LIGHT_VERBS


def _says_otherwise(shown: Clause, clause: Clause) -> bool:
    if any(part.standing is Standing.UNSETTLED for part in shown.parts) or _says_more(shown, clause):
        return False
    theirs = [value for part, value in shown.values if part.standing is Standing.ASSERTED]
    unshown = [(part, value) for part, value in clause.values if not _is_among(value, theirs)]
    has_denial = any(part.is_denied for part in (*clause.parts, *shown.parts))
    if not unshown and (state := clause.state_opposed_by(shown)):
        return not has_denial and _is_only_state(state, shown)
    if not clause.words <= shown.words or shown.words.intersection(STATE_SIDES) - clause.words:
        return False
    if not unshown:
        return len(clause.words) > 1 and clause.differs_by_denial(shown)
    # Where two values differ, one may say which thing is meant: "batch 2 has 40 rows", "batch 3 has 55 rows".
    if has_denial or len(unshown) > 1 or len(theirs) != len(clause.values):
        return False
    ((part, value),) = unshown
    if _is_one_of_many(part, clause) or any(other.link == "by" for other, _ in shown.values):
        return False
    added = [other for other in theirs if not any(_is_among(own, [other]) for _, own in clause.values)]
    return [fit(value, other) for other in added] == [Fit.EXCLUDES]


def _says_more(shown: Clause, clause: Clause) -> bool:
    """Whether a further word may make it another thing, as in "new stars" or "port 8443 for admins"."""
    stated = takewhile(lambda part: part.term != "after", shown.parts)
    further = {part.term for part in stated if part.standing is Standing.ASSERTED} & shown.words - clause.line_words
    return bool(further.difference(_NEUTRAL_VERBS, STATE_SIDES))


def _is_among(value: Value, shown: Sequence[Value]) -> bool:
    return any(fit(value, other) is Fit.SHOWS for other in shown)


def _is_only_state(state: Part, shown: Clause) -> bool:
    """What was opened or fixed stays so as an event, whatever came of it. And what is merged is closed too."""
    spellings = {part.token.spelling.lower() for part in (state, *shown.parts)}
    if len(spellings & _OUTCOMES) > 1:
        return "failed" in spellings and shown.parts[-1].token.spelling in _OUTCOMES
    is_state = bool(state.link) or state.is_predicate
    return is_state and spellings.isdisjoint(EVENT_VERBS) and not spellings >= {"merged", "closed"}


def _is_one_of_many(part: Part, clause: Clause) -> bool:
    """Whether another value would be one more and no rival: "worker 2 sends mail", "supports TLS 1.2"."""
    position = clause.parts.index(part)
    is_definite = clause.parts[0].link == "the" or (part.is_predicate and position > 1)
    if clause.words & RECURRING and not clause.words & ATTRIBUTES and not is_definite:
        return True
    # In "the weekly review is at 10", such a word is the subject.
    leading = clause.parts[max(position - 2, 0) : position]
    is_subject = is_definite and (part.is_predicate or _TAKES_MANY.isdisjoint(other.term for other in leading))
    if clause.words & _TAKES_MANY and not is_subject:
        return True
    if part.link or position in (0, len(clause.parts) - 1):
        return False
    return clause.parts[position - 1].term not in ATTRIBUTES | MEASURING_VERBS


def _is_said_elsewhere(clause: Clause, topic: frozenset[str], about: Sequence[Clause], lines: Sequence[str]) -> bool:
    """Whether another clause has the disputed value after all, or the state, and may mean the same thing."""
    agreed = [value for shown in about for part, value in shown.values if part.standing is Standing.ASSERTED]
    disputed = [value for _, value in clause.values if not _is_among(value, agreed)]
    states = clause.words.intersection(STATE_SIDES)
    for line in lines:
        for shown in read_clauses(line):
            if topic <= shown.words or shown.is_about_other_tickets(clause):
                continue
            if not disputed and any(map(shown.has_state, states)):
                return True
            for value in disputed:
                # Many a number meets a bound by chance.
                if value.is_bound and shown.words.isdisjoint(clause.words):
                    continue
                if any(fit(value, other) in (Fit.SHOWS, Fit.OPEN) for _, other in shown.values):
                    return True
    return False
