"""Inverting changes entry by entry, so that later work on the same lines, tables and files stays.

In a delta, `old` is the entry before the change that is being undone, and `new` is what that change wrote.
"""

from collections.abc import Callable, Sequence

from memgit.formats.document import Document
from memgit.history.successors import Successor
from memgit.merge.patching import revert_lines
from memgit.merge.restoring import drop_emptied, reinsert, revert_structure
from memgit.messages import quoted
from memgit.model import Entry, Finding, Kind
from memgit.store.diff import Delta
from memgit.store.identity import place_of
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, saved

_BARE_KINDS = (Kind.BLANK, Kind.FRONT_MATTER, Kind.HEADING)


def changed_since(path: str, line: int | None, message: str) -> Finding:
    """Return the finding that a later change is in the way of an undo."""
    return Finding("changed-since", "warning", path, line, message)


class EntryInverter:
    """Works on the documents of `current`. Call `invert`, and then read `writes` and the attributes."""

    def __init__(
        self, current: Snapshot, before: Snapshot, after: Snapshot, successor_of: Callable[[Entry], Successor]
    ) -> None:
        self._current = current
        self._before = before
        self._after = after
        self._successor_of = successor_of
        self._documents: dict[str, Document] = {}
        self.touched: list[str] = []
        """The ids of the entries that were removed, edited or put back."""
        self.replaced: list[str] = []
        """The ids of the entries that gave way to their old wording."""
        self.findings: list[Finding] = []
        """What could not be undone."""

    def invert(self, deltas: Sequence[Delta], whole_paths: Sequence[str]) -> None:
        """Invert `deltas`. In `whole_paths` they are all of the change, so its structure goes back too."""
        for path in whole_paths:
            self._restructure(path, revert_structure)
        # Removals first, so that an entry which comes back can find its place among those that stay.
        returning = []
        for delta in deltas:
            if old := self._take_back(delta):
                returning.append(old)
        for old in sorted(returning, key=lambda entry: (entry.path, entry.line)):
            self._put_back(old)
        for path in list(self._documents):
            self._restructure(path, drop_emptied)

    def writes(self) -> dict[str, bytes | None]:
        writes: dict[str, bytes | None] = {}
        for path, document in self._documents.items():
            if self._is_left_over(document):
                writes[path] = None
            else:
                writes |= saved(document)
        return writes

    def _is_left_over(self, document: Document) -> bool:
        """Whether a file holds nothing, and either is gone already or came with the change. A hot file stays."""
        path = document.path
        if any(block.kind not in _BARE_KINDS for block in document.blocks):
            return False
        if self._current.read(path) is None:
            return True
        was_created = self._before.read(path) is None and self._after.read(path) is not None
        return was_created and self._current.role(path) is not Role.HOT

    def _document(self, path: str) -> Document:
        return self._documents.get(path) or self._current.document(path)

    def _restructure(self, path: str, edit: Callable[[Document, Document, Document], Document]) -> None:
        self._documents[path] = edit(self._document(path), self._before.document(path), self._after.document(path))

    def _take_back(self, delta: Delta) -> Entry | None:
        """Remove or reword the new side. Return the old side if it still has to be put back."""
        old, new = delta.old, delta.new
        if new is None:
            return old
        found = self._locate(new)
        if found is None:
            self._take_back_changed(old, new)
            return None
        if _has_later_tags(old, new, found):
            self._report(found, f"its source has changed since, in {self._successor_of(new).commit}")
            return None

        if found.path != new.path:
            self._drop_stubs(new)
        if old is None:
            self._take_back_addition(new, found)
            return None
        return self._take_back_edit(old, new, found)

    def _take_back_addition(self, new: Entry, found: Entry) -> None:
        """Copies that the file had before the change are not the change's to take back."""
        earlier_copies = _count_copies(self._before.document(new.path), new)
        if not self._is_back(new) or _count_copies(self._document(found.path), new) > earlier_copies:
            self._replace(found, None)
        if not earlier_copies:
            self._drop_copies(found)

    def _take_back_edit(self, old: Entry, new: Entry, found: Entry) -> Entry | None:
        """Give `found` its old lines where it stands. If they belong elsewhere, remove it and return `old`."""
        is_reworded = old.id != new.id
        is_in_place = old.kind is found.kind and _belongs_at(found, old, new)
        is_restored_already = is_reworded and self._is_back(old)
        if is_in_place and not is_restored_already:
            self._documents[found.path] = self._document(found.path).replaced({found: old.raw})
            self.touched.append(old.id)
            self.replaced.append(found.id)
        else:
            self._replace(found, None)
        if is_reworded and not _count_copies(self._before.document(new.path), new):
            self._drop_copies(found)
        return None if is_in_place else old

    def _take_back_changed(self, old: Entry | None, new: Entry) -> None:
        """Deal with a new side that is no longer there as it was written."""
        if old and self._is_back(old):
            return
        # If it was only rewrapped or moved within its file, what happened to it later stands.
        if old and (old.path, old.text, old.sources) == (new.path, new.text, new.sources):
            return

        successor = self._successor_of(new)
        later = self._find(successor.entry) if successor.entry else None
        if later is None:
            if old:
                self._report(new, f"it was removed since, in {successor.commit}")
            return

        # Another commit may only have added a child, or changed another one.
        lines = None
        if old and "\n" in later.raw:
            lines = revert_lines(old.raw.split("\n"), new.raw.split("\n"), later.raw.split("\n"))
        if lines is None:
            self._report(later, f"it has changed since, in {successor.commit}")
        else:
            self._replace(later, "\n".join(lines))

    def _find(self, entry: Entry) -> Entry | None:
        return self._document(entry.path).find(entry)

    def _locate(self, entry: Entry) -> Entry | None:
        """Find an entry in its file, or in the one that it has moved to since."""
        if found := self._find(entry):
            return found
        moved = self._successor_of(entry).entry
        if moved and moved.id == entry.id and self._current.role(moved.path) in ENTRY_ROLES:
            return self._find(moved)
        return None

    def _drop_stubs(self, moved: Entry) -> None:
        """Remove the short lines that stayed behind when an entry moved to another file."""
        for stub in self._successor_of(moved).stubs:
            if found := self._find(stub):
                self._replace(found, None)

    def _drop_copies(self, entry: Entry) -> None:
        """A union merge doubles lines, and an entry is not taken back while its double stands."""
        document = self._document(entry.path)
        copies = [other for other in document.entries if other.raw == entry.raw and place_of(other) == place_of(entry)]
        if copies:
            self._documents[entry.path] = document.without(copies)

    def _is_back(self, old: Entry) -> bool:
        """Whether the file has as many copies of an entry as it had before the change."""
        earlier_copies = _count_copies(self._before.document(old.path), old)
        return 0 < earlier_copies <= _count_copies(self._document(old.path), old)

    def _put_back(self, old: Entry) -> None:
        if not self._is_back(old):
            self._documents[old.path] = reinsert(self._document(old.path), self._before.document(old.path), old)
            self.touched.append(old.id)

    def _replace(self, entry: Entry, raw: str | None) -> None:
        """Give an entry new lines, or remove it for None."""
        self._documents[entry.path] = self._document(entry.path).replaced({entry: raw})
        self.touched.append(entry.id)

    def _report(self, entry: Entry, why: str) -> None:
        self.findings.append(changed_since(entry.path, entry.line, f"{entry.id} {quoted(entry.text)}: {why}"))


def _has_later_tags(old: Entry | None, new: Entry, found: Entry) -> bool:
    """Whether an added entry has gained a source since, or a retagged one was retagged again."""
    if old is None:
        return not set(found.sources) <= set(new.sources)
    was_retagged = old.id == new.id and old.sources != new.sources
    return was_retagged and found.sources != new.sources


def _belongs_at(found: Entry, old: Entry, new: Entry) -> bool:
    """Whether the old side belongs where the new one is now. A later move to another section stays."""
    return old.path == found.path and old.section in (found.section, new.section)


def _count_copies(document: Document, entry: Entry) -> int:
    return [other.text for other in document.entries].count(entry.text)
