"""A setting, a name or a choice that a log replaces, renames, drops or corrects."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, find_as_of
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale import subjects, values
from memgit.commands.verify.stale.claims import UNEXPLAINED, Bearing, Correction, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.quantities import read_figures
from memgit.commands.verify.stale.subjects import Subject, is_same_subject, owner_of, subject_terms, telling
from memgit.commands.verify.stale.values import has_value
from memgit.commands.verify.stale.wordings import Change, read_changes
from memgit.history.index.memo import key_of
from memgit.history.index.postings import Spot
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.text.relations import Relation, assess
from memgit.text.subjects import FORMER_VALUE, read_claim

_COMMONEST_VERBS = "changed moved switched renamed replaced migrated"
_CORRECTING = lazy_pattern(r"^(?:actually|correction|in fact|更正)\W+|\bnow ", re.IGNORECASE)
_DENIED_VALUE = lazy_pattern(
    r"\W*(?:never|do not|don['’]t|avoid)\b|.*\b(?:is|are) not \w+ (?:on|in|at)\b", re.IGNORECASE
)
_BOUND = lazy_pattern(r"\b(?:over|under|above|below|about|around|than|least|most|up to)\b|[~≈<>≥≤]|\d\+", re.I)


class ValueClaim(NamedTuple):
    """All that one line of an entry says."""

    entry: Entry
    line: Line
    asserted: str
    """Its words without those for values that it had before."""
    as_of: str = ""

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(term for term in terms_of(self.asserted) if not term[0].isalpha()) or terms_of(self.asserted)

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        candidates = self._find_sections(logs, period.earliest)
        # Nearly every line of memory is such a claim, and nearly no section has a report on it.
        name = key_of("reports on value", self.line.written, *self.line.above)
        sections = logs.passing(candidates, lambda line: bool(self._read(line, None)), name)
        reports, latest = self._read_in_order(logs.read(sections))
        # A value may change again, and that report names only what it had become.
        while latest and (further := _changing(latest.new, candidates - sections, logs)):
            sections |= further
            reports, latest = self._read_in_order(logs.read(sections))
        return reversed(reports)

    def _read_in_order(self, newest_first: Iterator[LogLine]) -> tuple[list[Report], Change | None]:
        """Return the reports, oldest first, and the latest change to the value."""
        reports = []
        latest = None
        for line in reversed(list(newest_first)):
            if found := self._read(line, latest):
                report, latest = found
                reports.append(report)
        return reports, latest

    def _find_sections(self, logs: Logs, since: date) -> set[Spot]:
        owner = owner_of(self.line)
        names = terms_of(" ".join(filter(values.is_distinctive, self.asserted.split()))) | self._subject | owner
        # A subject that is logged daily would crowd out the one section that changes it.
        return logs.closest(self.line.terms | owner, since) | logs.closest(names | terms_of(_COMMONEST_VERBS), since)

    def _read(self, line: LogLine, latest: Change | None) -> tuple[Report, Change | None] | None:
        """Return the line's report, and the latest change to the value as of that line."""
        if latest is None and self.line.terms.isdisjoint(line.terms_in_context):
            return None
        if mood.is_passing(line.text):
            return None
        for change in read_changes(line):
            if found := self._as_change_of_value(change, latest):
                return self._report(found, line), found
        for clause in line.clauses:
            report = self._read_restatement(line, clause)
            # A line that repeats the new value says less than the one that told of the change.
            if report and not (latest and report.bearing is Bearing.DIFFERS and has_value(line.text, latest.new)):
                return report, latest
        return None

    @property
    def _subject(self) -> frozenset[str]:
        return subject_terms(read_claim(self.asserted).subject)

    def _as_change_of_value(self, change: Change, latest: Change | None) -> Change | None:
        """If the change is to a value of this line, return it with that value as `old`."""
        if latest and latest.new and change.old and has_value(latest.new, change.old):
            return change._replace(old=latest.old) if self._is_about(change) else None
        if change.old and has_value(self.asserted, change.old):
            is_new = not change.new or not has_value(self.line.text, change.new)
            return change if is_new and self._is_about(change) else None
        # What changed from a value that the entry never had is another thing.
        if change.old:
            return None
        rival = values.find_rival(self.asserted, change.subject.words, change.verb, change.new)
        if rival is None:
            return None
        is_of_user = (
            not rival.subject and not change.subject.words and "user" in change.subject.around & self.line.terms
        )
        if is_of_user or is_same_subject(rival.subject, self.line, change.subject):
            return change._replace(old=rival.old, new=rival.new)
        return None

    def _is_about(self, change: Change) -> bool:
        """A value such as an address names its own subject. "30" or "Monday" needs the rest of the line."""
        if "renamed" in change.verb and values.is_distinctive(change.old):
            return True
        value = terms_of(change.old)
        theirs = change.subject.words - value
        ours = (subject_terms(self.asserted) | owner_of(self.line)) - value
        is_foreign = not subjects.is_mostly_in(theirs, self.line.terms_in_context)
        if is_foreign and not telling(self._subject - value) <= change.subject.around:
            return False
        if values.is_distinctive(change.old):
            return not is_foreign or bool(telling(theirs) & ours)
        if is_foreign:
            return 2 * len(telling(theirs) & ours) >= max(len(telling(theirs)), 1)
        is_name = bool(telling(subject_terms(change.old)))
        return bool(theirs & ours or telling(ours) & change.subject.around) or (is_name and len(ours) <= 2)

    def _report(self, change: Change, line: LogLine) -> Report:
        if change.new and has_value(change.old, change.new):
            return Report(line, Bearing.AGREES)
        if not change.new:
            return Report(line, Bearing.CHANGES, f'"{change.old}" no longer holds', was=change.old)
        old, new = values.without_shared_words(change.old, change.new)
        is_name = change.verb != "now" and (" " not in new or not new.islower())
        correction = self._correction(change, line) if is_name or values.look_alike(old, new) else None
        return Report(line, Bearing.CHANGES, f"{change.old} is now {new}", correction, was=old, now=new)

    def _correction(self, change: Change, line: LogLine) -> Correction | None:
        """The rest of an entry may rest on the old value, as the "8.0" of "MySQL 8.0" does. So there must be none."""
        old, new = values.without_shared_words(change.old, change.new)
        cells = [cell for cell in self.line.text.split("|") if old in cell]
        said = cells[0] if self.entry.kind is Kind.ROW and cells else FORMER_VALUE.sub("", self.line.text)
        label = terms_of(read_claim(self.asserted).subject)
        is_all_it_says = subjects.name_terms(said) - terms_of(change.old) <= label | terms_of(change.phrase)
        is_named = is_same_subject(self._subject or change.subject.words, self.line, change.subject)
        if not (is_all_it_says and is_named and subjects.names_owner(line, self.line)) or mood.has_past_verb(said):
            return None
        text = with_value_replaced(self.entry, old, new)
        expected = f"{change.verb} {change.new} {change.old}"
        stated = mood.phrase_around(change.phrase, max(change.phrase.lower().find(change.verb), 0))
        return Correction(text, stated, expected) if text else None

    def _read_restatement(self, line: LogLine, clause: Clause) -> Report | None:
        """Compare a sentence that says the same thing again, and does not name what it replaces."""
        if not self._has_subject_of(line, clause):
            return None
        statement = _CORRECTING.sub("", clause.text)
        assessment = assess(self.asserted, statement)
        if assessment.relation is not Relation.CONFLICT:
            return Report(line, Bearing.AGREES) if assessment.is_certain else None
        is_correction = statement != clause.text
        if not (assessment.is_certain or is_correction) or self._allows(Line(statement, ())):
            return None
        rival = values.find_rival(self.asserted, self._subject, "changed", read_claim(statement).value)
        old, new = rival[1:] if rival else (assessment.was, assess(statement, self.asserted).was)
        if not (old and new) or old == new:
            return Report(line, Bearing.DIFFERS, UNEXPLAINED)
        if not (is_correction and assessment.is_certain):
            return Report(line, Bearing.DIFFERS, f"{old} is now {new}", was=old, now=new)
        subject = Subject(self._subject, line.terms_around(clause))
        return self._report(Change(subject, old, new, "correction", statement), line)

    def _has_subject_of(self, line: LogLine, clause: Clause) -> bool:
        ours = self._subject
        if clause.host or not ours or not ours <= terms_of(clause.text) or values.TICKET.search(clause.text):
            return False
        if mood.is_planned(line) or mood.is_hedged(clause.text, len(clause.text)) or "?" in clause.text:
            return False
        theirs = subject_terms(read_claim(_CORRECTING.sub("", clause.text)).subject)
        # One word, such as "Subscribers", is a label that many things have.
        is_whose = len(ours) > 1 or subjects.names_owner(line, self.line)
        return is_whose and is_same_subject(ours, self.line, Subject(theirs, line.terms_around(clause)))

    def _allows(self, other: Line) -> bool:
        """Whether the line's figure is a bound, or the other's rounded. The rule for figures weighs those."""
        ours = read_figures(self.line)
        is_rounded = all(any(map(figure.equals, read_figures(other))) for figure in ours)
        return bool(ours) and (is_rounded or bool(_BOUND.search(self.asserted)))


def _changing(value: str, sections: set[Spot], logs: Logs) -> set[Spot]:
    """Return those of `sections` in which something changes from `value`."""

    def is_changed_in(line: LogLine) -> bool:
        return any(has_value(value, change.old) for change in read_changes(line))

    return logs.passing(sections, is_changed_in, key_of("changes from", value))


def read_claims(entry: Entry, line: Line) -> Iterator[ValueClaim]:
    if mood.is_listed_as_done(line) or mood.is_planned(line):
        return
    asserted = line.text
    for clause in line.clauses:
        if _is_past(clause) or (_DENIED_VALUE.match(clause.text) and not read_changes(line)):
            asserted = asserted.replace(clause.text, "")
    for change in read_changes(line):
        if change.old:
            asserted = re.sub(rf"(?<!\w){re.escape(change.old)}(?!\w)", "", asserted, flags=re.ASCII)
    if terms_of(asserted):
        yield ValueClaim(entry, line, asserted)


def _is_past(clause: Clause) -> bool:
    """Whether it tells of an event, or of a figure on some day. Any other day in it is a value, as a deadline is."""
    sentence = f"{clause.host} {clause.text}"
    if not DAY.search(sentence):
        return bool(re.search(r"\b(?:was|were|used to)\b", clause.text))
    return mood.has_past_verb(sentence) or " set " in sentence or bool(find_as_of(sentence))
