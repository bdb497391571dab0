"""A setting, a name or a choice that a log replaces, renames, drops or corrects."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, find_as_of
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.subjects import (
    Subject,
    is_mostly_in,
    is_same_subject,
    owner_of,
    subject_terms,
    telling,
)
from memgit.commands.verify.stale.values import (
    are_of_one_sort,
    find_rivals,
    has_value,
    is_distinctive,
    is_figure,
    new_value,
    opening_value,
    without_shared_words,
)
from memgit.history.index.memo import key_of
from memgit.history.index.postings import Spot
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.text.relations import Relation, assess
from memgit.text.subjects import read_claim

_CHANGED = (
    r"(?:changed|moved|switched|renamed|migrated|updated|upgraded|downgraded|bumped|raised|lowered|increased|decreased"
    r"|reduced|cut|extended|shortened|rescheduled|pushed|postponed|reverted|rolled back|corrected|set|swapped|relocated"
    r"|rebranded|transferred|reassigned|upped|moves)"
)
_CHANGED_ZH = (
    r"(?:改[為为成用到至]|[換换][成為为到]|[調调]整?[為为到至]|[降加][到至]|[遷迁]移[到至]"
    r"|升[級级][到至為为]|更新[為为到至]|更名[為为]|切[換换][到至為为])"
)
_WORDS = r".{1,80}?"
_SUBJECT = r"(?P<subject>.{0,120}?)"
_NEW = r"(?P<new>.+)"
# The first that fits a phrase is taken. `verb` is where a hedge or a "not" would come before.
_WORDINGS = tuple(
    lazy_pattern(pattern, re.IGNORECASE)
    for pattern in (
        # The port moved from 8443 to 9443. Moved the port from 8443 to 9443.
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) from (?P<old>{_WORDS}) (?:back )?to {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) to (?P<new>{_WORDS}) from (?P<old>.+)",
        # Replaced cron with systemd timers. Renamed shop to store.
        rf"{_SUBJECT}\b(?P<verb>replaced|swapped) (?!by |with )(?P<old>{_WORDS}) (?:with|for|by) {_NEW}",
        rf"(?P<old>{_WORDS}) (?:was |is |has been )?(?P<verb>replaced|superseded) (?:by|with) {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>renamed) (?!to )(?P<old>{_WORDS}) (?:to|as) {_NEW}",
        rf"(?P<old>{_WORDS}) (?:was |is |has been )?(?:(?P<verb>renamed)(?: to)?|now called) {_NEW}",
        # Port: 8443 -> 9443
        r"(?P<subject>.{0,120}?)(?P<old>[^\s→]+(?:(?<=\d) [a-z]{1,7})?) ?(?P<verb>→|->) ?(?P<new>[^→]+)$",
        # The port is 9443, not 8443.
        rf"{_SUBJECT}\b(?P<verb>is|are|uses?|using|runs?) (?P<new>{_WORDS})"
        r"(?:, not|,? instead of|,? rather than) (?P<old>.+)",
        # The port was changed to 9443. Changed the port to 9443. The port is now 9443.
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) (?:back |over )?to {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>now|(?:is )?back (?:to|on|at))\b:? {_NEW}",
        # We no longer use Redis. Dropped Redis.
        rf"{_SUBJECT}\b(?P<verb>no longer|stopped using) (?P<old>.+)",
        rf"{_SUBJECT}[從从由](?P<old>{_WORDS})(?P<verb>{_CHANGED_ZH}){_NEW}",
        rf"{_SUBJECT}(?P<verb>{_CHANGED_ZH}){_NEW}",
        rf"{_SUBJECT}(?P<verb>不再)(?:使用|用)?(?P<old>.+)",
    )
)
_VERB_OF_CHANGE = lazy_pattern(
    rf"\b(?:changed|switched|renamed|migrated|upgraded|rescheduled|replaced|moved|swapped)\b|{_CHANGED_ZH}",
    re.IGNORECASE,
)
_COMMONEST_VERBS = "changed moved switched renamed replaced migrated"
_SIGN_OF_CHANGE = lazy_pattern(
    rf"\b(?:{_CHANGED}|replaced|superseded|now|not|instead|rather|back|longer|stopped)\b|→|->|{_CHANGED_ZH}|不再", re.I
)
# What a parenthesis says of the words before it: "9443 (was 8443)".
_FORMERLY = lazy_pattern(
    r"(?:was|formerly|previously|(?:renamed|moved|changed|up|down) from|原本?[為为是]?):? ?(?P<old>.+)", re.I
)
# A comma before "not" does not end the phrase here.
_PHRASE_END = lazy_pattern(r"(?:,\s|，)(?!not |instead )|\s[—–|]\s|\s(?:and|but|so|because|since|after|which)\s")


class Change(NamedTuple):
    """`old` or `new` is "" if the line does not give it."""

    subject: Subject
    old: str
    new: str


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
        """A value may change twice, and the second report names only the first one's. So this reads oldest first."""
        sections = self._find_sections(logs, period.earliest)
        # Nearly every line of memory is such a claim, and nearly none has a report.
        name = key_of("reports on value", self.line.written, *self.line.above)
        if not logs.passing(sections, lambda line: bool(self._read(line, None)), name):
            return iter(())
        reports = []
        latest = None
        for line in reversed(list(logs.read(sections))):
            if found := self._read(line, latest):
                report, latest = found
                reports.append(report)
        return reversed(reports)

    def _find_sections(self, logs: Logs, since: date) -> set[Spot]:
        owner = owner_of(self.line)
        names = terms_of(" ".join(filter(is_distinctive, self.asserted.split()))) | self._subject | owner
        # A subject that is logged daily would crowd out the one section that changes it.
        return logs.closest(self.line.terms | owner, since) | logs.closest(names | terms_of(_COMMONEST_VERBS), since)

    def _read(self, line: LogLine, latest: Change | None) -> tuple[Report, Change | None] | None:
        """Return the line's report, and the latest change to the value as of that line."""
        if latest is None and self.line.terms.isdisjoint(line.terms_in_context):
            return None
        for change in read_changes(line):
            if found := self._as_change_of_value(change, latest):
                return self._report(found, line), found
        report = self._read_restatement(line, latest)
        return (report, latest) if report else None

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
        for subject, old, new in find_rivals(self.asserted, change.subject.words, change.new):
            if is_same_subject(subject, self.line, change.subject):
                return Change(change.subject, old, new)
        return None

    def _is_about(self, change: Change) -> bool:
        """A value such as an address names its own subject. "30" or "Monday" needs the rest of the line."""
        value = terms_of(change.old)
        theirs = change.subject.words - value
        ours = (subject_terms(self.asserted) | owner_of(self.line)) - value
        is_foreign = not is_mostly_in(theirs, self.line.terms_in_context)
        if is_foreign and not telling(self._subject - value) <= change.subject.around:
            return False
        if is_distinctive(change.old):
            return not is_foreign or bool(telling(theirs) & ours)
        if is_foreign:
            return 2 * len(telling(theirs) & ours) >= max(len(telling(theirs)), 1)
        is_name = bool(telling(subject_terms(change.old)))
        return bool(theirs & ours or telling(ours) & change.subject.around) or (is_name and len(ours) <= 2)

    def _report(self, change: Change, line: LogLine) -> Report:
        if change.new and has_value(change.old, change.new):
            return Report(line, Bearing.AGREES)
        if mood.is_passing(line.text):
            return Report(line, Bearing.DOUBTS)
        if not change.new:
            return Report(line, Bearing.CHANGES, f'"{change.old}" no longer holds')
        old, new = without_shared_words(change.old, change.new)
        is_named = bool(self._subject) and is_same_subject(self._subject, self.line, change.subject)
        is_whole = is_named and len(self.line.clauses) == 1 and len(change.new.split()) <= len(change.old.split())
        correction = with_value_replaced(self.entry, old, new) if is_whole else None
        return Report(line, Bearing.CHANGES, f"{change.old} is now {new}", correction)

    def _read_restatement(self, line: LogLine, latest: Change | None) -> Report | None:
        """Compare a line that says the same thing again, with no word of a change."""
        if self._has_subject_of(line) and (assessment := assess(self.asserted, line.clauses[0].text)).is_certain:
            if assessment.relation is not Relation.CONFLICT:
                return Report(line, Bearing.AGREES)
            if not (latest and has_value(line.text, latest.new)):
                return Report(line, Bearing.DIFFERS, "a later log says otherwise")
        is_on_change = latest and (has_value(line.text, latest.old) or has_value(line.text, latest.new))
        return Report(line, Bearing.DOUBTS) if is_on_change and mood.has_second_thoughts(line.text) else None

    def _has_subject_of(self, line: Line) -> bool:
        if not self._subject or not self._subject <= line.terms or not mood.is_settled(line, line.text, 0):
            return False
        theirs = Subject(subject_terms(read_claim(line.text).subject), line.terms_around(line.clauses[0]))
        return is_same_subject(self._subject, self.line, theirs)


def read_claims(entry: Entry, line: Line) -> Iterator[ValueClaim]:
    if mood.is_listed_as_done(line) or mood.is_planned(line):
        return
    asserted = line.text
    for clause in line.clauses:
        if _is_dated(clause):
            asserted = asserted.replace(clause.text, "")
    for change in read_changes(line):
        asserted = asserted.replace(change.old, "") if change.old else asserted
    if terms_of(asserted):
        yield ValueClaim(entry, line, asserted)


def _is_dated(clause: Clause) -> bool:
    """Whether it tells of an event, or of a figure on some day. Any other day in it is a value, as a deadline is."""
    sentence = f"{clause.host} {clause.text}"
    return bool(DAY.search(sentence)) and (
        mood.has_past_verb(sentence) or " set " in sentence or bool(find_as_of(sentence))
    )


@lru_cache(maxsize=1 << 13)
def read_changes(line: Line) -> Sequence[Change]:
    changes = []
    for clause in line.clauses:
        if clause.host and (formerly := _FORMERLY.match(clause.text)):
            old = opening_value(formerly["old"])
            *subject, new = clause.host.rsplit(" ", max(len(old.split()), 1))
            changes.append(Change(Subject(subject_terms(" ".join(subject)), line.terms_around(clause)), old, new))
        elif _SIGN_OF_CHANGE.search(clause.text):
            changes += filter(None, (_read_change(line, clause, phrase) for phrase in _PHRASE_END.split(clause.text)))
    return [change for change in changes if _is_sound(change)]


def _read_change(line: Line, clause: Clause, phrase: str) -> Change | None:
    match = next(filter(None, (wording.match(phrase) for wording in _WORDINGS)), None)
    start = clause.text.find(phrase)
    if match is None or not mood.is_stated(line, clause.text, start + max(match.start("verb"), 0)):
        return None
    parts = {name: text or "" for name, text in match.groupdict().items()}
    old = opening_value(parts.get("old", ""))
    new = opening_value(parts.get("new", "")) if old else new_value(parts.get("new", ""))
    if parts.get("new") and not new:
        return None
    # An arrow also stands for "leads to", "maps to" and "then".
    if parts["verb"] in ("→", "->") and not (is_figure(old) or _VERB_OF_CHANGE.search(f"{line.label} {phrase}")):
        return None
    words = subject_terms(f"{parts.get('subject', '')} {parts.get('object', '')}")
    # In "Staging port - changed to 9443", the subject is in the phrase before.
    earlier_phrases = _PHRASE_END.split(clause.text[:start])[-2:]
    return Change(Subject(words or subject_terms(" ".join(earlier_phrases)), line.terms_around(clause)), old, new)


def _is_sound(change: Change) -> bool:
    if change.old and change.new:
        return are_of_one_sort(change.old, change.new)
    return bool(terms_of(change.old) or terms_of(change.new))
