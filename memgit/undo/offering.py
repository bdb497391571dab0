"""The `undo --to` command that takes back exactly one change of a `Period`, and a sentence on what it does."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from memgit.commands.diff.period import Period, PeriodChange
from memgit.commands.naming import Namer, name_at, revision_in_name
from memgit.commands.offers import Offer
from memgit.errors import RefusedError
from memgit.history.successors import Successor
from memgit.remedies import Command
from memgit.secrets import find_secrets
from memgit.store.diff import Action, Delta
from memgit.store.identity import place_of, words_at_address, words_in_file, words_in_place, words_of
from memgit.store.layouts import LISTED_ROLES
from memgit.store.memories import Memories
from memgit.undo.entry_changes import EntryInverter

_HOLDS_SECRET = "its earlier text holds a secret, which memgit does not write back"
_HAS_NO_NAME = "another changed entry of this file has the same words, and no command can tell them apart"
_NEEDS_OLD_HEADING = "its heading changed, and goes back only with the whole file"


@dataclass(frozen=True)
class UndoOffer(Offer):
    """`target`, `file` and `to` are the arguments of `Store.undo` that do the same.

    `reaches_further` is true if it may change more than one entry, so that `effect` must be shown with it.
    """

    target: str | None = field(repr=False)
    file: str | None = field(repr=False)
    to: str = field(repr=False)
    as_value: Command = field(repr=False, compare=False)
    reaches_further: bool = field(repr=False)


class UndoOffers:
    """The commands work in any order, and change nothing when run again or after the entry has been reworded."""

    def __init__(self, period: Period) -> None:
        self._period = period
        self._before = period.before.snapshot
        self._after = period.after.snapshot
        self._namer = Namer(period.workspace, self._after)
        changed = [change.delta.entry for change in period.changes]
        self._changes_of = Counter(map(words_of, changed))
        self._changes_in_file = Counter(map(words_in_file, changed))
        self._changes_at = Counter(map(words_at_address, changed))

    def for_change(self, change: PeriodChange) -> UndoOffer | None:
        """Return None if `obstacle` gives a reason."""
        named = self._name(change.delta)
        if named is None or self.obstacle(change):
            return None
        path = change.delta.entry.path
        reaches_further = change.copies > 1 or self._memories.is_note_or_index(path)
        removes = change.delta.old is None
        return self._offer(*named, self._describe(change), removes=removes, reaches_further=reaches_further)

    def obstacle(self, change: PeriodChange) -> str | None:
        if self._holds_secret(change.delta):
            return _HOLDS_SECRET
        if change.delta.action is Action.MOVED and not self._moves_back(change.delta):
            return _NEEDS_OLD_HEADING
        return _HAS_NO_NAME if self._name(change.delta) is None else None

    def for_file(self, path: str) -> UndoOffer | None:
        """Return None if the file had a secret."""
        old, new = self._before.read(path), self._after.read(path)
        if self._has_secret(self._before.text(path)):
            return None
        with_line = ", with its line in the index" if self._memories.is_note(path) else ""
        has_additions = any(one.delta.old is None and one.delta.entry.path == path for one in self._period.changes)
        if old is None:
            effect = f"Removes all that is in {path}{with_line}."
        elif new is None:
            effect = f"Puts {path} back{with_line}."
        else:
            effect = f"Puts all of {path} back as it was{', which removes what was added' if has_additions else ''}."
        return self._offer(None, path, effect, removes=has_additions, reaches_further=True)

    def _offer(
        self, target: str | None, file: str | None, effect: str, *, removes: bool, reaches_further: bool
    ) -> UndoOffer:
        arguments = [*([target] if target else []), "--to", self._start, *(["--file", file] if file else [])]
        command = Command("memgit", "undo", *arguments)
        return UndoOffer(command.render(), effect, removes, target, file, self._start, command, reaches_further)

    def _name(self, delta: Delta) -> tuple[str, str | None] | None:
        """Return the target and the file. A plain PATH:LINE will not do, since the other commands shift lines."""
        entry = delta.entry
        start = self._period.before.commit
        if self._changes_of[entry.id] == 1 and self._living_ids[entry.id] <= 1:
            return entry.id, None
        if self._changes_in_file[words_in_file(entry)] == 1:
            return entry.id, entry.path
        if delta.new is None and start:
            return name_at(start, entry), None
        if self._changes_at[words_at_address(entry)] > 1 or self._period.last_commit(delta) is None:
            return None
        place = self._namer.place_of(entry)
        return None if place == entry.where else (place, None)

    def _describe(self, change: PeriodChange) -> str:
        delta = change.delta
        entry = delta.entry
        it = "this entry" if change.copies == 1 else f"all {change.copies} copies of this entry"
        if delta.old is None:
            return f"Removes {it} from {entry.path}{self._with_emptied_note(entry.path)}."
        if delta.new is None:
            return f"Puts {it} back in {entry.path}{self._with_deleted_note(delta)}."
        back_in_place = f", and moves it back to {place_of(delta.old)}" if self._moves_back(delta) else ""
        if delta.action is Action.EDITED:
            is_in_memory = self._memories.is_note_or_index(entry.path)
            elsewhere = " The note and its index line are kept in step." if is_in_memory else ""
            return f"Gives {it} its earlier words{back_in_place}.{elsewhere}"
        if delta.action is Action.MOVED:
            return f"Moves {it} back to {place_of(delta.old)}."
        return f"Gives {it} its earlier date and sources."

    def _moves_back(self, delta: Delta) -> bool:
        """It cannot where the file's title was changed, or only a heading's case, and trying is what tells."""
        old, new, _ = delta
        if old is None or new is None or place_of(old) == place_of(new):
            return False
        if old.path != new.path:
            return True
        inverter = EntryInverter(self._after, self._before, self._after, Successor, splits_sections=True)
        try:
            undone = self._after.with_files(inverter.invert([delta], whole_paths=()))
        except RefusedError:
            return False
        return words_in_place(old) in map(words_in_place, undone.document(old.path).entries)

    def _with_emptied_note(self, path: str) -> str:
        if self._before.read(path) is not None or not self._memories.is_note(path):
            return ""
        return ", and the note and its line in the index once nothing else is in it"

    def _with_deleted_note(self, delta: Delta) -> str:
        entry = delta.entry
        earlier = Memories(self._before)
        if earlier.is_note(entry.path) and self._after.read(entry.path) is None:
            return ", and the note's line in the index"
        is_listed_note_gone = any(self._after.read(path) is None for path, _ in earlier.listed_by(entry))
        return ", and the note that it names" if is_listed_note_gone else ""

    def _holds_secret(self, delta: Delta) -> bool:
        return delta.old is not None and self._has_secret(delta.old.text)

    def _has_secret(self, text: str) -> bool:
        return bool(find_secrets(text, self._after.allowed_secrets()))

    @cached_property
    def _start(self) -> str:
        """The empty store has no commit, so a day before the first stands for it."""
        if commit := self._period.before.commit:
            return revision_in_name(commit)
        workspace = self._period.workspace
        head = self._period.after.commit
        days = [workspace.today]
        if head:
            days += [landing.commit.landed for landing in workspace.timeline(self._after.layout).walk(head)]
        return str(min(days) - timedelta(1))

    @cached_property
    def _memories(self) -> Memories:
        return Memories(self._after)

    @cached_property
    def _living_ids(self) -> Counter[str]:
        return Counter(entry.id for entry in self._after.entries(*LISTED_ROLES))
