"""Inverting changes entry by entry, so that later work on the same lines, tables and files stays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memgit.formats.document import Document
from memgit.history.successors import Successor
from memgit.merge.patching import revert_lines
from memgit.merge.restoring import drop_emptied, reinsert, revert_structure
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.store.diff import Delta
from memgit.store.identity import place_of
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, saved


class Obstacle(NamedTuple):
    path: str
    line: int | None
    message: str


class EntryInverter:
    """Works on the documents of `current`. Read `writes`, `touched` and `obstacles` after `invert`."""

    def __init__(
        self, current: Snapshot, before: Snapshot, after: Snapshot, fate_of: Callable[[Entry], Successor]
    ) -> None:
        self._current = current
        self._before = before
        self._after = after
        self._fate_of = fate_of
        self._documents: dict[str, Document] = {}
        self.touched: list[str] = []
        self.replaced: list[str] = []
        self.obstacles: list[Obstacle] = []

    def invert(self, deltas: Sequence[Delta], whole_paths: Sequence[str]) -> None:
        """Invert `deltas`. In `whole_paths` they are all of the change, so its structure goes back too."""
        for path in whole_paths:
            self._documents[path] = revert_structure(
                self._document(path), self._before.document(path), self._after.document(path)
            )
        # Removals first, so that an entry which comes back can find its place among those that stay.
        returning = [delta.old for delta in deltas if self._take_back(delta) and delta.old]
        for old in sorted(returning, key=lambda entry: (entry.path, entry.line)):
            self._put_back(old)
        for path in list(self._documents):
            self._documents[path] = drop_emptied(
                self._document(path), self._before.document(path), self._after.document(path)
            )

    def writes(self) -> dict[str, bytes | None]:
        writes: dict[str, bytes | None] = {}
        for path, document in self._documents.items():
            is_bare = all(block.kind in (Kind.BLANK, Kind.FRONT_MATTER, Kind.HEADING) for block in document.blocks)
            was_created = self._before.read(path) is None and self._after.read(path) is not None
            is_ours = was_created and self._current.role(path) is not Role.HOT
            if is_bare and (is_ours or self._current.read(path) is None):
                writes[path] = None
            else:
                writes |= saved(document)
        return writes

    def _document(self, path: str) -> Document:
        return self._documents.get(path) or self._current.document(path)

    def _locate(self, entry: Entry) -> Entry | None:
        """Find an entry in its file, or in the one that it has moved to since."""
        if found := self._document(entry.path).find(entry):
            return found
        moved = self._fate_of(entry).entry
        if moved and moved.id == entry.id and self._current.role(moved.path) in ENTRY_ROLES:
            return self._document(moved.path).find(moved)
        return None

    def _take_back(self, delta: Delta) -> bool:
        """Remove or reword the new side. Return whether the old side has to be put back as well."""
        old, new = delta.old, delta.new
        if new is None:
            return True
        found = self._locate(new)
        if found is None:
            return self._take_back_changed(delta)
        is_retagged = old is not None and old.id == new.id and old.sources != new.sources
        is_vouched_for = old is None and not set(found.sources) <= set(new.sources)
        if (is_retagged and found.sources != new.sources) or is_vouched_for:
            return self._object(found, f"its source has changed since, in {self._fate_of(new).commit}")
        if found.path != new.path:
            stubs = (self._document(stub.path).find(stub) for stub in self._fate_of(new).stubs)
            for stub in filter(None, stubs):
                self._edit(stub, None)
        is_in_place = old is not None and old.kind is found.kind and self._is_home(old, new, found)
        is_back = old is not None and old.id != new.id and self._is_back(old)
        earlier_copies = self._count(self._before.document(new.path), new)
        if old and is_in_place and not is_back:
            self._edit(found, old.raw)
            self.replaced.append(found.id)
            self.touched[-1:] = [old.id]
        elif old or not self._is_back(new) or self._count(self._document(found.path), new) > earlier_copies:
            self._edit(found, None)
        if (old is None or old.id != new.id) and not earlier_copies:
            self._drop_copies(found)
        return not is_in_place

    def _drop_copies(self, entry: Entry) -> None:
        """A union merge doubles lines, and an entry is not taken back while its double stands."""
        document = self._document(entry.path)
        copies = [e for e in document.entries if place_of(e) == place_of(entry) and e.raw == entry.raw]
        if copies:
            self._documents[entry.path] = document.without(copies)

    def _take_back_changed(self, delta: Delta) -> bool:
        """The new side is no longer there as it was written."""
        old, new = delta.old, delta.entry
        # If it was only rewrapped or moved within its file, what happened to it later stands.
        if old and (self._is_back(old) or (old.path, old.text, old.sources) == (new.path, new.text, new.sources)):
            return False
        fate = self._fate_of(new)
        later = self._document(fate.entry.path).find(fate.entry) if fate.entry else None
        if later is None:
            return self._object(new, f"it was removed since, in {fate.commit}") if old else False
        # Another commit may only have added a child, or changed another one.
        lines = None
        if old and "\n" in later.raw:
            lines = revert_lines(*(side.raw.split("\n") for side in (old, new, later)))
        if lines is None:
            return self._object(later, f"it has changed since, in {fate.commit}")
        self._edit(later, "\n".join(lines))
        return False

    def _is_home(self, old: Entry, new: Entry, found: Entry) -> bool:
        """Whether the old side belongs where the new one is now. A later move to another section stays."""
        return old.path == found.path and (old.section == found.section or old.section == new.section)

    def _is_back(self, old: Entry) -> bool:
        """Whether the file has as many copies of an entry as it had before the change."""
        wanted = self._count(self._before.document(old.path), old)
        return 0 < wanted <= self._count(self._document(old.path), old)

    def _count(self, document: Document, entry: Entry) -> int:
        return sum(other.text == entry.text for other in document.entries)

    def _put_back(self, old: Entry) -> None:
        if not self._is_back(old):
            self._documents[old.path] = reinsert(self._document(old.path), self._before.document(old.path), old)
            self.touched.append(old.id)

    def _edit(self, entry: Entry, raw: str | None) -> None:
        self._documents[entry.path] = self._document(entry.path).replaced({entry: raw})
        self.touched.append(entry.id)

    def _object(self, entry: Entry, why: str) -> bool:
        self.obstacles.append(Obstacle(entry.path, entry.line, f"{entry.id} {quoted(entry.text)}: {why}"))
        return False
