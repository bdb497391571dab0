"""A memory that one side forgot and the other changed. It is one conflict, and stays or goes whole."""

from collections.abc import Collection
from typing import NamedTuple

from memgit.formats.front_matter import without_front_matter
from memgit.merge.sides import Decide, Keep, MergeConflict, Three
from memgit.store.memories import Memories, with_listings_from, without_memory
from memgit.store.snapshot import Snapshot


class _Outcome(NamedTuple):
    winner: Keep
    stays: bool


class ForgottenMemories:
    """Settles them when it is made. Merge with `decide`, and then apply `complete`."""

    def __init__(self, stores: Three[Snapshot], paths: Collection[str], decide: Decide) -> None:
        self._stores = stores
        self._decide = decide
        self._memories = stores.map(Memories)
        self._outcomes: dict[str, _Outcome] = {}
        for path in sorted(filter(self._memories.base.is_note, paths)):
            if outcome := self._settle(path):
                self._outcomes[path] = outcome

    def decide(self, conflict: MergeConflict) -> Keep:
        """A conflict over a part of such a memory is not put to anyone again."""
        notes = {conflict.path}
        if conflict.entries and conflict.entries.base and None in conflict.entries.sides:
            notes = {path for path, _ in self._memories.base.listed_by(conflict.entries.base)} or notes
        outcome = self._outcomes.get(notes.pop()) if len(notes) == 1 else None
        return outcome.winner if outcome else self._decide(conflict)

    def complete(self, merged: Snapshot) -> dict[str, bytes | None]:
        """Return the writes that leave each of these memories as the side that won has it."""
        writes: dict[str, bytes | None] = {}
        for path, outcome in self._outcomes.items():
            if outcome.stays:
                keeper = self._store_of(outcome.winner)
                writes[path] = keeper.read(path)
                writes |= with_listings_from(merged.with_files(writes), keeper, path)
            else:
                writes |= without_memory(merged.with_files(writes), path)
        return writes

    def _settle(self, path: str) -> _Outcome | None:
        """Return None unless just one side has deleted the note, and the other has touched its memory."""
        base, remote, local = self._stores.map(lambda store: store.read(path))
        if base is None or (remote is None) == (local is None):
            return None
        forgetter = Keep.REMOTE if remote is None else Keep.LOCAL
        versions = zip(self._stores, self._memories, strict=True)
        texts = Three(*(_text_of(store, memories, path) for store, memories in versions))
        is_changed = texts.base not in texts.sides
        if (not is_changed and base in (remote, local)) or self._has_moved(path, forgetter):
            return None
        if not is_changed:
            return _Outcome(forgetter, stays=False)
        stays = self._decide(MergeConflict(path, texts)) is not forgetter
        return _Outcome(forgetter.other if stays else forgetter, stays)

    def _has_moved(self, path: str, side: Keep) -> bool:
        """Whether that side renamed the note, or joined it to another. The merge of entries follows those."""
        ids = {entry.id for entry in self._memories.base.at(path).body}
        known = {(entry.path, entry.id) for entry in self._stores.base.for_inspection().entries()}
        entries = self._store_of(side).for_inspection().entries()
        return any(entry.id in ids and (entry.path, entry.id) not in known for entry in entries)

    def _store_of(self, side: Keep) -> Snapshot:
        return self._stores.remote if side is Keep.REMOTE else self._stores.local


def _text_of(store: Snapshot, memories: Memories, path: str) -> str | None:
    """Return what a memory says. Its other fields are left out, since the host rewrites them at each save."""
    if store.read(path) is None:
        return None
    lines = without_front_matter(store.text(path)).split("\n")
    body = [line for line in lines if line.strip()]
    return "\n".join([*(text for _, text in memories.at(path).summaries), *body])
