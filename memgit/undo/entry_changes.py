"""Inverting changes entry by entry, so that later work on the same lines, tables and files stays.

In a delta, `old` is the entry before the change that is being undone, and `new` is what that change wrote.
"""

from collections.abc import Callable, Collection, Sequence

from memgit.formats.document import Document
from memgit.history.successors import Successor
from memgit.merge.patching import revert_lines
from memgit.merge.restoring import Restoration
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.diff import Delta
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.memories import is_bare
from memgit.store.snapshot import Snapshot, saved
from memgit.text.rewordings import is_clear_rewording


def changed_since(path: str, line: int | None, message: str) -> Finding:
    """Return the finding that a later change is in the way of an undo."""
    return Finding("changed-since", "warning", path, line, message)


class EntryInverter:
    """Works on the files of `current`. Call `invert`, and then read the attributes."""

    def __init__(
        self,
        current: Snapshot,
        before: Snapshot,
        after: Snapshot,
        successor_of: Callable[[Entry], Successor],
        *,
        splits_sections: bool = False,
    ) -> None:
        """`splits_sections` is as in `Restoration`."""
        self._splits_sections = splits_sections
        self._current = current
        self._before = before
        self._after = after
        self._successor_of = successor_of
        self._files: dict[str, Restoration] = {}
        self.touched: list[str] = []
        """The ids of the entries that were removed, edited or put back."""
        self.replaced: list[str] = []
        """The ids of the entries that gave way to their old wording."""
        self.findings: list[Finding] = []
        """What could not be undone."""

    def invert(self, deltas: Sequence[Delta], whole_paths: Collection[str]) -> dict[str, bytes | None]:
        """Return the writes that invert `deltas`.

        In `whole_paths` they are all of the change, so its structure goes back too.
        """
        for delta in deltas:
            self._take_back(delta)
        writes: dict[str, bytes | None] = {}
        for path in dict.fromkeys([*whole_paths, *self._files]):
            document = self._file(path).write(is_whole=path in whole_paths)
            is_left_over = self._is_left_over(document, is_whole=path in whole_paths)
            writes |= {path: None} if is_left_over else saved(document)
            if self._file(path).has_later_front_matter:
                self.findings.append(changed_since(path, 1, "its front matter has changed since, in the same field"))
        return writes

    def _is_left_over(self, document: Document, *, is_whole: bool) -> bool:
        """Whether a file holds nothing, and either is gone already or came with the change.

        A hot file stays, and so does an instruction file of which only entries were meant.
        """
        path = document.path
        if not is_bare(document):
            return False
        if self._current.read(path) is None:
            return True
        if self._current.is_instructions(path) and not is_whole:
            return False
        was_created = self._before.read(path) is None and self._after.read(path) is not None
        return was_created and self._current.role(path) is not Role.HOT

    def _file(self, path: str) -> Restoration:
        if path not in self._files:
            documents = [store.document(path) for store in (self._current, self._before, self._after)]
            self._files[path] = Restoration(*documents, splits_sections=self._splits_sections)
        return self._files[path]

    def _take_back(self, delta: Delta) -> None:
        old, new = delta.old, delta.new
        if new is None:
            self._put_back(delta.entry)
            return
        found = self._locate(new)
        if found is None:
            self._take_back_changed(old, new)
            return
        if _has_later_tags(old, new, found):
            self._report(found, f"its source has changed since, in {self._successor_of(new).commit}")
            return

        if found.path != new.path:
            self._drop_stubs(new)
        if old is None:
            self._take_back_addition(new, found)
        else:
            self._take_back_edit(old, new, found, is_guess=delta.is_guess)

    def _take_back_addition(self, new: Entry, found: Entry) -> None:
        """Copies that the section had before the change are not the change's to take back."""
        earlier_copies = self._file(new.path).copies_before(new)
        if not self._is_back(new) or self._file(found.path).copies(found) > earlier_copies:
            self._replace(found, None)
        if not earlier_copies:
            self._drop_copies(found)

    def _take_back_edit(self, old: Entry, new: Entry, found: Entry, *, is_guess: bool) -> None:
        """Give `found` its old lines: where it stands, or where they belong."""
        is_reworded = old.id != new.id
        is_in_place = old.kind is found.kind and _belongs_at(found, old, new)
        is_restored_already = is_reworded and self._is_back(old)
        if is_in_place and not is_restored_already:
            self._file(found.path).replace(found, old.raw)
            self.touched.append(old.id)
        else:
            self._replace(found, None)
        if is_reworded and not self._file(new.path).copies_before(new):
            self._drop_copies(found)
        if not is_in_place:
            self._put_back(old, found if found.path == old.path else None)
        if is_reworded and not is_restored_already:
            # A merge believes what the trailers say was replaced, so a guess must not get into them.
            is_in_doubt = is_guess and not is_clear_rewording(old.text, new.text)
            (self.touched if is_in_doubt else self.replaced).append(found.id)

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
        file = self._file(entry.path)
        return file.find(entry) or file.find_moved(entry)

    def _locate(self, entry: Entry) -> Entry | None:
        """Find an entry where it was written, or where it has moved to since."""
        if found := self._file(entry.path).find(entry):
            return found
        moved = self._successor_of(entry).entry
        if moved is None or moved.id != entry.id:
            return None
        is_in_reach = moved.path == entry.path or self._current.role(moved.path) in ENTRY_ROLES
        return self._find(moved) if is_in_reach else None

    def _drop_stubs(self, moved: Entry) -> None:
        """Remove the short lines that stayed behind when an entry moved to another file."""
        for stub in self._successor_of(moved).stubs:
            if found := self._find(stub):
                self._replace(found, None)

    def _drop_copies(self, entry: Entry) -> None:
        """A union merge doubles lines, and an entry is not taken back while its double stands."""
        file = self._file(entry.path)
        for other in file.with_id(entry.id):
            if (other.headings, other.raw) == (entry.headings, entry.raw):
                file.replace(other, None)

    def _is_back(self, old: Entry) -> bool:
        """Whether its section has as many copies of an entry as it had before the change."""
        file = self._file(old.path)
        return 0 < file.copies_before(old) <= file.copies(old)

    def _put_back(self, old: Entry, instead_of: Entry | None = None) -> None:
        if not self._is_back(old):
            self._file(old.path).put_back(old, instead_of)
            self.touched.append(old.id)

    def _replace(self, entry: Entry, raw: str | None) -> None:
        """Give an entry new lines, or remove it for None."""
        self._file(entry.path).replace(entry, raw)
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
    return old.path == found.path and old.headings in (found.headings, new.headings)
