"""What history and `verify` say of entries. It is slow to find out, so it is asked only when some have to leave."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memgit.commands.verify.verdicts import Verdict
from memgit.engine.workspace import Workspace
from memgit.git.lines import line_days
from memgit.model import Entry
from memgit.store.records import is_dated_record
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.commands.verify.examining import Examiner


class Standing(NamedTuple):
    changed: date | None = None
    """The day of the commit that last changed it."""
    confirmed: date | None = None
    """The day of the latest log that says the same."""
    is_doubted: bool = False
    """Whether `verify` has a finding on it."""


LookUpStanding = Callable[[Sequence[Entry]], Mapping[Entry, Standing]]
"""Given entries of one file, the standing of each."""


class Standings:
    """A `LookUpStanding` for the store on disk, which is `start`. An entry that a run has written since has none."""

    def __init__(self, workspace: Workspace, start: Snapshot) -> None:
        self._workspace = workspace
        self._start = start
        self._line_days: dict[str, dict[int, date]] = {}
        self._known: dict[Entry, Standing] = {}

    def __call__(self, entries: Sequence[Entry]) -> Mapping[Entry, Standing]:
        if not entries:
            return {}
        at_start = {(old.headings, old.id): old for old in self._start.document(entries[0].path).entries}
        olds = {entry: at_start.get((entry.headings, entry.id)) for entry in entries}
        self._learn([old for old in olds.values() if old and old not in self._known])
        return {entry: self._known[old] if old else Standing() for entry, old in olds.items()}

    def _learn(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._known[entry] = Standing(changed=self._day_changed(entry))
        # Nothing later bears on a record.
        claims = [entry for entry in entries if not is_dated_record(entry)]
        for examination in self.examiner.examine(claims) if claims else ():
            entry, conclusion = examination.entry, examination.conclusion
            is_confirmed = conclusion.verdict is Verdict.SUPPORTED and conclusion.day
            self._known[entry] = self._known[entry]._replace(
                confirmed=date.fromisoformat(conclusion.day) if is_confirmed else None,
                # Who gave an order may be known from a conversation, and those never change memory unasked.
                is_doubted=conclusion.verdict.needs_attention and conclusion.verdict is not Verdict.UNTRUSTED,
            )

    def _day_changed(self, entry: Entry) -> date | None:
        repo = self._workspace.repo
        if entry.path not in self._line_days:
            self._line_days[entry.path] = line_days(repo, entry.path) if repo else {}
        return self._line_days[entry.path].get(entry.line)

    @cached_property
    def examiner(self) -> "Examiner":
        """It keeps the logs that it has read, so a job that verifies for other reasons too should use this one."""
        from memgit.commands.tracing import Tracer
        from memgit.commands.verify.examining import Examiner

        return Examiner(self._workspace, Tracer.at(self._workspace, snapshot=self._start))
