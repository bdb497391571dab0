"""Recording, at the write, the conversation that asked for a change and the turn that each entry came from.

None of this may cost the commit. The hosts' records are theirs to change, so any failure is only a warning.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from memgit.conversations.callers import Caller
from memgit.conversations.cutting import cut_excerpt
from memgit.conversations.echoes import is_file_reader
from memgit.conversations.lead_up import LeadUp, read_lead_up
from memgit.conversations.turns import Speaker, Turn, TurnRef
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
_MAX_CALLS = 20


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
        recorded: list[RecordedTurn] = []
        with self._warning("the commit does not say which message this came from"):
            recorded = self._find_turns(lead_up, step)
        return step._replace(trailers=(*step.trailers, *(turn.as_trailer() for turn in recorded)))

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
        with self._warning("the conversation could not be read, so the commit names none of its messages"):
            return read_lead_up(callers, self._workspace.owner(self._snapshot))
        return LeadUp(callers[0]) if len(callers) == 1 else None

    def _find_turns(self, lead_up: LeadUp, step: Step) -> list[RecordedTurn]:
        """A first commit lists all that the conversation wrote or none of it, so that the rest is known to be older."""
        written = _written_in(lead_up, step)
        self._decide(lead_up, written)
        found = []
        unexplained = []
        for entry in written:
            if reports := self._reports.get(entry.id):
                found.append(RecordedTurn(entry.id, reports[0].turn.ref, reports[0].speaker))
            else:
                unexplained.append(RecordedTurn(entry.id, TurnRef(lead_up.caller.name), Speaker.UNKNOWN))
        is_telling = bool(found) or len(written) < len(step.written)
        if unexplained and is_telling and self._workspace.require_repo().commit_id("HEAD") is None:
            return found + unexplained
        return found

    def _decide(self, lead_up: LeadUp, entries: Sequence[Entry]) -> None:
        if not lead_up.turns:
            return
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


def _written_in(lead_up: LeadUp, step: Step) -> Sequence[Entry]:
    """A capture may also hold older memory, or what a person has just added. The conversation's calls tell."""
    calls = [turn for turn in lead_up.turns if turn.is_call]
    if len(step.written) > _MAX_ENTRIES:
        return _written_by(calls[-1:], _unread(lead_up, step.written))
    # A call that rewords an entry need not have all its words, and a script may have none.
    if step.op != "capture" or step.replaces or len(step.written) == 1:
        return step.written
    return _written_by(calls[-_MAX_CALLS:], _unread(lead_up, step.written)) or step.written


def _written_by(calls: Sequence[Turn], entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if any(is_write(call, entry.text) for call in reversed(calls))]


def _unread(lead_up: LeadUp, entries: Sequence[Entry]) -> list[Entry]:
    """Leave out what the agent had read in memory. A call that writes the whole file again has that too."""
    readings = "\n".join(
        turn.text for turn in lead_up.turns if turn.is_echo and is_file_reader(turn.tool) and not turn.is_call
    )
    lines = set(readings.splitlines())
    return [entry for entry in entries if not lines.issuperset(entry.raw.splitlines())]
