"""The job that takes another store's memory into this one. It only ever adds.

What cannot come yet, such as a note with a secret, stays out of the record, so that a later merge takes it.
"""

from collections.abc import Mapping

from memgit.formats.text import is_unreadable
from memgit.merge.files import FileMerger
from memgit.merge.sides import Keep, Three
from memgit.messages import counted
from memgit.model import Finding, Kind
from memgit.projects.intake import Intake
from memgit.projects.notes import Notes
from memgit.projects.portions import Portion
from memgit.projects.record import block_key, block_keys
from memgit.store.diff import entries_in
from memgit.store.layouts import Role
from memgit.store.retractions import RETRACTED, read_retractions
from memgit.store.snapshot import saved_state, state_path

_LOOSE_LINES_HEADING = "## Other memories"


class Merge:
    def __init__(self, intake: Intake, env: Mapping[str, str]) -> None:
        self._intake = intake
        self._theirs = intake.theirs
        self._ours = intake.ours
        self._record = intake.record
        self._notes = Notes(intake)
        self._merger = FileMerger(lambda conflict: Keep.BOTH, env)
        self._held: set[str] = set()
        self._secret_lines: set[str] = set()
        """The keys of the index's lines that are held back."""
        self._writes: dict[str, bytes | None] = {}

    def plan(self) -> None:
        pending = self._record.pending(self._theirs)
        for path in pending:
            self._hold_back(path)
        ready = [path for path in pending if path not in self._held]

        # Every note has its name before any is written, since they link to each other.
        arriving = self._notes.place(ready)
        for path, portion in arriving.items():
            self._take_note(self._notes.places[path], portion, path)
        for path in ready:
            if self._theirs.role(path) is Role.HOT:
                self._take_index(path)
            elif self._theirs.role(path) is not Role.TOPIC:
                self._take_log(path)
        self._take_retractions()
        self._add_step(len(arriving))

    def _hold_back(self, path: str) -> None:
        intake = self._intake
        if is_unreadable(self._theirs.read(path)):
            message = "not merged, since it is not UTF-8"
            intake.report(Finding("encoding", "warning", path, None, message, "convert it, and merge again"))
            self._held.add(path)
        elif secrets := intake.secrets_in(path):
            intake.report_secret(path, None, secrets[0])
            self._held.add(path)
        elif self._theirs.role(path) is Role.HOT:
            self._hold_back_lines(path)
        # A note that is here already brings no secret with it.
        elif (secrets := intake.secrets_in(self._theirs.text(path))) and not self._is_here(path):
            for secret in secrets:
                intake.report_secret(path, secret.line, secret)
            self._held.add(path)

    def _is_here(self, path: str) -> bool:
        return self._notes.find_twin(path, self._intake.whole(path)) is not None

    def _hold_back_lines(self, index: str) -> None:
        """Hold back the index's lines that have a secret, and the new notes that they list."""
        for secret in self._intake.secrets_in(self._theirs.text(index)):
            self._intake.report_secret(index, secret.line, secret)
            last_line = secret.line + secret.value.count("\n")
            for block in self._intake.whole(index).blocks:
                is_hit = block.line <= last_line and secret.line <= block.line + block.raw.count("\n")
                if not is_hit or block.kind is Kind.BLANK:
                    continue
                if key := block_key(block):
                    self._secret_lines.add(key)
                    self._held.update(note for note in self._notes.listed_by(block.raw) if not self._record.taken(note))
                else:
                    self._held.add(index)

    def _take_note(self, here: str, portion: Portion, path: str) -> None:
        text = self._under_our_title(here, portion.body.text) if self._ours.read(here) else portion.text
        self._join_text(here, self._notes.relinked(text, path), path)

    def _take_index(self, path: str) -> None:
        """A line waits with its note, and stays out with it."""
        here = self._ours.path_of(Role.HOT) or self._intake.namesake(path)
        whole = self._intake.whole(path)
        listed_here = block_keys(self._ours, here)
        renamed = self._notes.renames()
        loose = whole.opening.keys
        waiting = set(self._secret_lines)
        needless: set[str] = set()
        for block in whole.blocks:
            key = block_key(block)
            notes = self._notes.listed_by(block.raw)
            if key is None:
                continue
            if notes and notes.isdisjoint(self._notes.places):
                (waiting if notes & self._held else needless).add(key)
            # Under a heading, the same words may be another fact. A line that lists a note never is.
            elif key in listed_here and notes.isdisjoint(renamed) and (notes or key in loose):
                needless.add(key)
        portion = self._intake.wanted(path, here).without(waiting | needless)
        if portion.keys:
            self._join_text(here, self._notes.relinked(self._index_text(here, portion), path), path)
        self._record.note(path, here, whole.keys - waiting)

    def _index_text(self, here: str, portion: Portion) -> str:
        if not self._ours.read(here):
            return portion.text
        text = portion.body.text
        ours = Portion(self._ours.document(here).blocks)
        # Above our sections, these lines would push ours past what the host loads.
        if portion.opening.keys and ours.opening != ours.body:
            loose = portion.opening.text
            sections = text.removeprefix(loose).rstrip()
            text = f"\n{sections}\n\n{_LOOSE_LINES_HEADING}\n\n{loose.strip()}\n"
        return self._under_our_title(here, text)

    def _under_our_title(self, here: str, body: str) -> str:
        """Two files with one title merge to a file with one."""
        title = Portion(self._ours.document(here).blocks).title
        return f"{title.raw}\n{body}" if title else body

    def _take_log(self, path: str) -> None:
        here = self._intake.namesake(path)
        self._join(here, self._theirs.read(path))
        self._record.note(path, here, block_keys(self._theirs, path))

    def _take_retractions(self) -> None:
        """What was marked false there must not be promoted here."""
        path = state_path(RETRACTED)
        taken = self._record.taken(path)
        known = self._ours.state(RETRACTED)
        new = {}
        for claim in read_retractions(self._theirs):
            is_new = claim.id not in known and not (taken and claim.id in taken.blocks)
            if is_new and not self._intake.secrets_in(claim.text):
                new[claim.id] = {"text": claim.text, "date": claim.date}
        if new:
            self._writes |= saved_state(RETRACTED, known | new)
            self._record.note(path, path, set(new))

    def _join_text(self, here: str, text: str, path: str) -> None:
        self._join(here, self._theirs.any_document(path).encoding.encode(text, here))

    def _join(self, here: str, data: bytes | None) -> None:
        """Merge as `sync` does two files that began apart, with ours as the side that comes first."""
        ours = self._writes.get(here) or self._ours.read(here) or None
        self._writes[here] = self._merger.merge(here, self._ours.rule(here), Three(None, ours, data))

    def _add_step(self, note_count: int) -> None:
        before = {(entry.path, entry.id) for entry in entries_in(self._ours, self._writes)}
        after = entries_in(self._ours.with_files(self._writes), self._writes)
        new_ids = [entry.id for entry in after if (entry.path, entry.id) not in before]
        subject = f"take {counted(len(new_ids), 'entry')} and {counted(note_count, 'note')} from another store"
        if not new_ids and not note_count:
            subject = "record another store as merged"
        root, _, commit = self._intake.source
        self._intake.plan.add(
            "import",
            subject,
            {**self._writes, **self._record.saved()},
            entries=new_ids,
            reason=f"{root} at {commit[:12]}" if commit else str(root),
            # A tag may name a log that the other store has lost.
            waives_files=["source-missing"],
        )
