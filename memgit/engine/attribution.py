"""Recording, at the write, the conversation that asked for a change and the turn that each entry came from.

None of this may cost the commit. The hosts' records are theirs to change, so any failure is only a warning.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from memgit.conversations.callers import Caller
from memgit.conversations.cutting import cut_excerpt
from memgit.conversations.lead_up import LeadUp, read_lead_up
from memgit.conversations.turns import TurnRef
from memgit.engine.excerpts import ExcerptFiles
from memgit.engine.plan import Step, unique
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.history.turns.deciding import deciding_reports, is_write
from memgit.history.turns.recorded import RecordedTurn
from memgit.history.turns.reports import Report
from memgit.model import Entry, Finding
from memgit.secrets import find_secrets
from memgit.store.snapshot import Snapshot

# A hook must stay quick when one commit adopts a whole store. `blame` looks for the turns of the rest.
_MAX_ENTRIES = 40


class Attribution:
    """One run's. It reads the conversation once, and only if there is a change to commit."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._reports: dict[str, list[Report]] = {}
        self.findings: list[Finding] = []

    def attribute(self, step: Step) -> Step:
        """Return the step with the conversation and the turns. Sources that its caller named stay its only ones."""
        lead_up = self._lead_up
        if lead_up is None:
            return step
        ref = str(TurnRef(lead_up.caller.name))
        # An id that cannot be a ref costs the commit its source.
        if not lead_up.caller.name or find_secrets(ref):
            return step
        if step.op == "capture" or not step.sources:
            step = step._replace(sources=unique([ref, *step.sources]))
        with self._warning("the turns that this came from were not recorded"):
            self._decide(lead_up, step.written)
        trailers = list(step.trailers)
        for entry in step.written:
            if reports := self._reports.get(entry.id):
                trailers.append(RecordedTurn(entry.id, reports[0].turn.ref, reports[0].speaker).as_trailer())
        return step._replace(trailers=tuple(trailers))

    def keep_excerpts(self, landed: Sequence[Step]) -> None:
        """Keep the origins of an entry's other sentences too, and for a "yes", what was agreed to."""
        entries = [entry for step in landed for entry in step.written if self._reports.get(entry.id)]
        if not entries:
            return
        with self._warning("no excerpt of the conversation was kept"):
            if not self._workspace.owner(self._snapshot).settings.excerpts:
                return
            files = ExcerptFiles(self._workspace.require_repo())
            allowed = self._snapshot.allowed_secrets()
            excerpts = defaultdict(list)
            for entry in entries:
                for report in self._reports[entry.id]:
                    for turn in {report.turn, report.worded_in}:
                        excerpts[turn.conversation].append(cut_excerpt(turn, entry.text, allowed))
            for conversation, cut in excerpts.items():
                files.keep(conversation, cut)
            self.findings += files.problems

    @cached_property
    def _lead_up(self) -> LeadUp | None:
        callers: Sequence[Caller] = self._workspace.callers
        with self._warning("the conversation could not be read, so no turn was recorded"):
            return read_lead_up(callers, self._workspace.owner(self._snapshot))
        return LeadUp(callers[0]) if len(callers) == 1 else None

    def _decide(self, lead_up: LeadUp, entries: Sequence[Entry]) -> None:
        if not lead_up.turns:
            return
        if len(entries) > _MAX_ENTRIES:
            last_call = [turn for turn in lead_up.turns if turn.is_call][-1:]
            entries = [entry for entry in entries if last_call and is_write(last_call[0], entry.text)]
        for entry in entries[:_MAX_ENTRIES]:
            if entry.id not in self._reports:
                self._reports[entry.id] = deciding_reports(entry.text, lead_up.bearing_on(entry.text))

    @contextmanager
    def _warning(self, loss: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # The text of any other error may quote the conversation.
            cause = error if isinstance(error, MemgitError | OSError) else type(error).__name__
            self.findings.append(Finding("turn-not-recorded", "warning", None, None, f"{loss}: {cause}"))
