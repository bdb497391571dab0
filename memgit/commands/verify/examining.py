"""Putting each entry through every check, and choosing its verdict."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cache, cached_property, partial
from math import inf
from pathlib import Path
from posixpath import dirname
from typing import TYPE_CHECKING, NamedTuple

from memgit.commands.tracing import Tracer
from memgit.commands.verify.ageing import find_ageing, find_passed_deadlines
from memgit.commands.verify.checked import Check, Checks
from memgit.commands.verify.project.finding import Project, find_project
from memgit.commands.verify.project.losses import find_broken
from memgit.commands.verify.sources import find_confirmation, weigh_sources
from memgit.commands.verify.stale.deciding import weigh_later_logs
from memgit.commands.verify.stale.logs import DailyLogs
from memgit.commands.verify.stale.timing import Age, Clock
from memgit.commands.verify.untrusted.support import Distrust
from memgit.commands.verify.verdicts import Conclusion, Verdict
from memgit.engine.workspace import Workspace
from memgit.formats.entries import is_protected, read_stamp
from memgit.history.index.postings import Pool
from memgit.history.lineage import TracedChange
from memgit.history.provenance import last_wording
from memgit.history.sources import Evidence
from memgit.model import Entry, Finding
from memgit.progress import counting
from memgit.secrets import find_secrets
from memgit.store.layouts import Role
from memgit.store.settings import read_table
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.commands.verify.conversations.weighing import UserStatements

_NO_EVIDENCE = Conclusion(Verdict.UNKNOWN, "no evidence confirms it")
# Counting verdicts must be quick, so it reads no more than this of conversations that `verify` has not read.
_MAX_BYTES_TO_COUNT = 16 << 20


class VerifySettings(NamedTuple):
    """The `[verify]` table."""

    aged_after_days: int = 30


class Examination(NamedTuple):
    entry: Entry
    findings: list[Conclusion]
    """All that speaks against it, worst first, whether or not a person has seen it."""
    standing: Conclusion
    """`supported` or `unknown`: its verdict if there is no finding."""
    check: Check | None

    @property
    def unseen(self) -> list[Conclusion]:
        return [finding for finding in self.findings if not (self.check and self.check.covers(finding))]

    @property
    def conclusion(self) -> Conclusion:
        return next(iter(self.unseen), self.standing)

    @property
    def confirmed(self) -> date | None:
        """The last day on which evidence, or whoever checked it, bore it out."""
        if self.standing.verdict is not Verdict.SUPPORTED:
            return None
        # "Moved from 80 to 81" has the words of the entry that it overtakes, and so can seem to confirm it.
        overtaken = self.conclusion.day if self.conclusion.verdict is Verdict.STALE else None
        if overtaken and self.standing.day and self.standing.day >= overtaken:
            return None
        if self.standing.day:
            return date.fromisoformat(self.standing.day)
        return self.check.day if self.check else None


def default_entries(snapshot: Snapshot) -> list[Entry]:
    return _current_memory(snapshot) + snapshot.entries(Role.INSTRUCTIONS)


def _current_memory(snapshot: Snapshot) -> list[Entry]:
    """Topic files are mostly history, unless the host keeps each memory in one."""
    reads_topics = snapshot.layout.topics_are_memories or not snapshot.layout.has_hot_files
    return snapshot.entries(Role.HOT, Role.TOPIC) if reads_topics else snapshot.entries(Role.HOT)


def examine_quickly(
    workspace: Workspace, snapshot: Snapshot, project: Path | None = None
) -> tuple[list[Examination], list[Finding]]:
    """Examine what `verify` does by default. Return a note too, if conversations were left out."""
    tracer = Tracer.at(workspace, snapshot=snapshot)
    statements = open_statements(tracer, _MAX_BYTES_TO_COUNT)
    examinations = Examiner(workspace, tracer, project, statements).examine(default_entries(snapshot))
    if statements is None or statements.is_complete:
        return examinations, []
    message = "the verdicts leave out conversations, of which there is too much to read here"
    return examinations, [Finding("unread-conversations", "note", None, None, message, "`memgit verify` reads them")]


def open_statements(tracer: Tracer, max_bytes: float = inf) -> "UserStatements | None":
    """Return None for a store with no conversations, which need not load the code that reads them."""
    if not tracer.turns.has():
        return None
    from memgit.commands.verify.conversations.weighing import UserStatements

    return UserStatements(tracer, max_bytes)


class Staleness(NamedTuple):
    findings: dict[Entry, list[Conclusion]]
    """The `stale` findings that nobody has dismissed, for each entry that has any."""
    checked: dict[Entry, date]
    """The day on which a person last kept the entry, or undid what a flush did to it."""


def find_staleness(examiner: "Examiner", snapshot: Snapshot) -> Staleness:
    staleness = Staleness({}, {})
    for examination in examiner.examine(_current_memory(snapshot), reads_project=False):
        if findings := [finding for finding in examination.unseen if finding.verdict is Verdict.STALE]:
            staleness.findings[examination.entry] = findings
        if examination.check and examination.check.by == "person":
            staleness.checked[examination.entry] = examination.check.day
    return staleness


class Examiner:
    """`project` is the folder that the user named as the project, if any.

    Conversations count only with `statements`, which a job that changes memory unasked must not give.
    """

    def __init__(
        self,
        workspace: Workspace,
        tracer: Tracer,
        project: Path | None = None,
        statements: "UserStatements | None" = None,
    ) -> None:
        snapshot = tracer.snapshot
        self._statements = statements
        self._tracer = tracer
        self._find_project = partial(find_project, workspace, snapshot, project)
        self._settings = read_table(VerifySettings(), snapshot.settings.tables.get("verify", {}), "verify")
        self._allowed_secrets = snapshot.allowed_secrets()
        self._checks = Checks(snapshot)
        self._logs = DailyLogs(tracer.library, snapshot)
        self._clock = Clock(workspace, tracer)
        self._look_up = cache(partial(tracer.sources.evidence, snapshot))

    @cached_property
    def project(self) -> Project | None:
        return self._find_project()

    def examine(self, entries: Sequence[Entry], *, reads_project: bool = True) -> list[Examination]:
        tracer = self._tracer
        project = self.project if reads_project else None
        broken = find_broken(project, tracer.snapshot, entries, tracer.library.index) if project else {}
        tracer.library.load(self._evidence.files)
        traced = list(zip(entries, tracer.histories(entries), strict=True))
        return [self._examine(entry, history, broken.get(entry)) for entry, history in counting("verifying", traced)]

    def find_broken(self, entries: Sequence[Entry]) -> dict[Entry, Conclusion]:
        """Return the findings that nobody has dismissed. No conversation is read."""
        tracer = self._tracer
        broken = find_broken(self.project, tracer.snapshot, entries, tracer.library.index) if self.project else {}
        return self._first_unseen(list(broken), lambda entry, _: [broken[entry]])

    def find_certainly_stale(self, entries: Sequence[Entry]) -> dict[Entry, Conclusion]:
        """As `find_broken`. Only a log makes it certain, and most stores have none."""
        if self._logs.is_empty:
            return {}
        self._tracer.library.load(self._evidence.files)
        return self._first_unseen(entries, self._find_overtaken)

    def _first_unseen(
        self, entries: Sequence[Entry], find: Callable[[Entry, Sequence[TracedChange]], list[Conclusion]]
    ) -> dict[Entry, Conclusion]:
        if not entries:
            return {}
        found = {}
        for entry, history in zip(entries, self._tracer.histories(entries), strict=True):
            examination = Examination(entry, find(entry, history), _NO_EVIDENCE, self._checks.of(entry, history))
            if unseen := examination.unseen:
                found[entry] = self._without_secrets(entry, unseen)[0]
        return found

    def _find_overtaken(self, entry: Entry, history: Sequence[TracedChange]) -> list[Conclusion]:
        """Return what the logs say for certain against an entry."""
        age = Age(history, _cited_day(entry, self._sources_of(entry, history)))
        stale = [conclusion for conclusion in self._weigh_later_logs(entry, age) if conclusion.verdict is Verdict.STALE]
        if not stale or is_protected(entry):
            return []
        confirmation = find_confirmation(entry, self._tracer.library, self._evidence)
        weighed = [_in_light_of(confirmation, conclusion) for conclusion in stale]
        return [conclusion for conclusion in weighed if conclusion.correction is not None]

    def _examine(self, entry: Entry, history: Sequence[TracedChange], broken: Conclusion | None) -> Examination:
        library = self._tracer.library
        sources = self._sources_of(entry, history)
        confirmation = find_confirmation(entry, library, self._evidence)
        age = Age(history, _cited_day(entry, sources))
        later = self._weigh_later_logs(entry, age)
        said = self._statements.weigh(entry, age) if self._statements else None
        conclusions = [_in_light_of(said, _in_light_of(confirmation, conclusion)) for conclusion in later]
        conclusions += filter(None, [said, broken, weigh_sources(entry, sources, library.index), confirmation])
        if not (said and said.verdict is Verdict.SUPPORTED):
            conclusions += filter(None, [self._distrust.examine(entry, history)])
        conclusions = self._without_secrets(entry, conclusions)
        findings = [conclusion for conclusion in conclusions if conclusion.verdict.needs_attention]
        others = [conclusion for conclusion in conclusions if not conclusion.verdict.needs_attention]

        check = self._checks.of(entry, history)
        days_confirmed = [date.fromisoformat(conclusion.day) for conclusion in others if conclusion.day]
        days_confirmed += [check.day] if check else []
        today = self._tracer.today
        written = _day_written(entry, history) or today
        if self._is_order(entry):
            # In an order, "yesterday" is any day's, and a checklist is to be gone through each time.
            findings += find_passed_deadlines(entry, written, today)
        else:
            findings += find_ageing(entry, written, days_confirmed, today, self._settings.aged_after_days)
        return Examination(entry, findings, _standing(others, check), check)

    def _weigh_later_logs(self, entry: Entry, age: Age) -> Iterator[Conclusion]:
        return weigh_later_logs(entry, age, self._logs, self._clock, is_order=self._is_order(entry))

    def _is_order(self, entry: Entry) -> bool:
        return self._tracer.snapshot.is_instructions(entry.path)

    def _sources_of(self, entry: Entry, history: Sequence[TracedChange]) -> dict[str, Evidence]:
        """This reads no conversation: a ref to one comes with no passages."""
        return {ref: self._look_up(ref, dirname(entry.path)) for ref in self._tracer.recorded_refs(entry, history)}

    def _without_secrets(self, entry: Entry, conclusions: list[Conclusion]) -> list[Conclusion]:
        secrets = [secret.value for secret in find_secrets(entry.text, self._allowed_secrets)]
        return [conclusion.without(secrets) for conclusion in conclusions] if secrets else conclusions

    @cached_property
    def _distrust(self) -> Distrust:
        return Distrust(self._tracer, self._evidence, self._statements)

    @cached_property
    def _evidence(self) -> Pool:
        library = self._tracer.library
        return Pool(library.live(*library.evidence_roles))


def _cited_day(entry: Entry, sources: dict[str, Evidence]) -> date | None:
    days = [read_stamp(entry.text).day, *(evidence.day for evidence in sources.values())]
    return max(filter(None, days), default=None)


def _day_written(entry: Entry, history: Sequence[TracedChange]) -> date | None:
    """A file that was put under git long after it was written has only its stamps to tell."""
    wording = last_wording(history)
    is_first_wording = wording is None or wording.delta.old is None
    if is_first_wording and (stamped := read_stamp(entry.text).day):
        return stamped
    return wording.commit.day if wording and wording.commit else None


def _in_light_of(other: Conclusion | None, finding: Conclusion) -> Conclusion:
    """Evidence that repeats an entry after it was overtaken, or gives it a third value, may be wrong or right."""
    is_doubted = other and other.day > finding.day and not other.reason.startswith(finding.reason)
    return finding._replace(correction=None) if is_doubted else finding


def _standing(conclusions: Sequence[Conclusion], check: Check | None) -> Conclusion:
    confirmations = [conclusion for conclusion in conclusions if conclusion.verdict is Verdict.SUPPORTED]
    newest = max(confirmations, key=lambda conclusion: conclusion.day, default=None)
    if check and (newest is None or newest.day <= str(check.day)):
        return Conclusion(Verdict.SUPPORTED, f"checked by a {check.by} on {check.day}")
    unknowns = (conclusion for conclusion in conclusions if conclusion.verdict is Verdict.UNKNOWN)
    return newest or next(unknowns, _NO_EVIDENCE)
