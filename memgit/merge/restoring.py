"""Taking a file back towards an earlier version, by the same layout that merges two sides.

The file as it is now takes the remote's place, and the earlier version the local one. The base is the
file as a change left it, so the difference between base and local is that change, backwards.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from memgit.errors import RefusedError
from memgit.formats.blocks import Block
from memgit.formats.document import Document, parse_document
from memgit.formats.entries import with_raw
from memgit.merge.alignment import Key
from memgit.merge.documents import Contents, Kept, merge_document
from memgit.merge.sides import Keep, MergeConflict, Three
from memgit.model import Entry, Kind
from memgit.store.diff import pair_entries
from memgit.store.identity import Headings

# Tables first, since a heading is empty only once its table is gone.
_CONTAINERS = (Kind.TABLE_HEADER, Kind.HEADING)


class Restoration:
    """Collects what is to change in one file, and then writes it all at once.

    `before` and `after` are the file on either side of the change that is being taken back. With
    `splits_sections`, an entry that goes back gets its old heading, though its neighbours stay under the new one.
    """

    def __init__(self, current: Document, before: Document, after: Document, *, splits_sections: bool = False) -> None:
        self._splits_sections = splits_sections
        self.before = before
        self.after = after
        self._current = current
        self._standing = {entry.line: entry for entry in current.entries}
        """The entries that stay, in their new words, by the line that they have now."""
        self._lines_by_id: dict[str, list[int]] = defaultdict(list)
        for entry in current.entries:
            self._lines_by_id[entry.id].append(entry.line)
        self._returning: dict[Entry, int | None] = {}
        """Entries of `before`, each with the line of what it comes back for."""
        self.has_later_front_matter = False
        """Set by `write` if a field that the change wrote has changed again, and so stays."""
        self._copies = Counter(map(_copy_key, current.entries))
        self._copies_before = Counter(map(_copy_key, before.entries))

    def with_id(self, entry_id: str) -> list[Entry]:
        """Return the entries that have this id and still stand."""
        standing = [self._standing.get(line) for line in self._lines_by_id.get(entry_id, ())]
        return [entry for entry in standing if entry and entry.id == entry_id]

    def find(self, entry: Entry) -> Entry | None:
        """Find an entry of `after`, or of a later version, in its place."""
        in_place = [found for found in self.with_id(entry.id) if self._headings.is_one_place(entry, found)]
        return min(in_place, key=lambda found: abs(found.line - entry.line), default=None)

    def find_moved(self, entry: Entry) -> Entry | None:
        """Find its words in another place of the file, unless they are a twin that the change left there."""
        return next((found for found in self.with_id(entry.id) if not self._has_twin_in_after(found)), None)

    def copies(self, entry: Entry) -> int:
        """Count the entries that have its text under the same headings."""
        return self._copies[_copy_key(entry)]

    def copies_before(self, entry: Entry) -> int:
        return self._copies_before[_copy_key(entry)]

    def replace(self, entry: Entry, raw: str | None) -> None:
        """Give an entry that stands new lines, or remove it for None."""
        self._copies[_copy_key(self._standing.pop(entry.line))] -= 1
        if raw is not None:
            reworded = self._standing[entry.line] = with_raw(entry, raw)
            self._copies[_copy_key(reworded)] += 1
            if entry.line not in self._lines_by_id[reworded.id]:
                self._lines_by_id[reworded.id].append(entry.line)

    def put_back(self, old: Entry, instead_of: Entry | None = None) -> None:
        """Bring an entry of `before` back to its place. `instead_of` is the same entry, removed from where it went."""
        self._returning[old] = instead_of.line if instead_of else None
        self._copies[_copy_key(old)] += 1

    def write(self, *, is_whole: bool) -> Document:
        """Return the file. If `is_whole`, the change's headings, order and spacing are taken back too."""
        current = self._current
        is_untouched = not self._returning and list(self._standing.values()) == list(current.entries)
        if is_untouched and not (is_whole and current.dialect.is_markdown):
            return current
        # A file that the change made may hold later work, which needs its front matter.
        takes_structure = is_whole and bool(self.before.blocks)
        base = self.after if takes_structure else self.before
        documents = Three(base, current, self.before)
        if takes_structure and _title_of(self.after) is None:
            documents = documents.map(self._with_old_title)
        versions = Three[bytes | None](*map(Document.render, documents))
        contents = self._contents(takes_structure=takes_structure)
        data = merge_document(
            current.path, versions, current.dialect, contents, self._keep_current, is_local_older=True
        )
        if data is None:
            message = f"{current.path} would not read back with its entries restored; nothing changed"
            raise RefusedError("not-one-entry", message, "check the file for an unclosed ``` or <!--")
        written = parse_document(current.path, data, current.dialect)
        return _drop_emptied(written, self.before, self.after, spared=Counter() if is_whole else _empty_in(current))

    @cached_property
    def _headings(self) -> Headings:
        return Headings(self.after.entries, self._current.entries)

    @cached_property
    def _after_by_id(self) -> Mapping[str, Sequence[Entry]]:
        by_id = defaultdict(list)
        for entry in self.after.entries:
            by_id[entry.id].append(entry)
        return by_id

    def _has_twin_in_after(self, entry: Entry) -> bool:
        return any(self._headings.is_one_place(twin, entry) for twin in self._after_by_id.get(entry.id, ()))

    def _with_old_title(self, document: Document) -> Document:
        """What was written while the file had no title belongs under it, in the sections that come back with it."""
        title = _title_of(self.before)
        if title is None or any(block.level == 1 for block in document.blocks):
            return document
        has_front_matter = document.front_matter is not None
        return document.inserted(int(has_front_matter), [title.raw], Kind.HEADING)

    def _keep_current(self, conflict: MergeConflict) -> Keep:
        self.has_later_front_matter = True
        return Keep.REMOTE

    def _contents(self, *, takes_structure: bool) -> Contents:
        """An entry's key is its line in the file as it is now, or else its version and its line in that."""
        kept: dict[Key, Kept] = {line: Kept(entry, Keep.REMOTE) for line, entry in self._standing.items()}
        staying = [entry for entry in self.before.entries if entry not in self._returning]
        lines = _lines_among(sorted(self._standing.values(), key=lambda entry: entry.line), staying)
        if self._splits_sections:
            lines = {old: line for old, line in lines.items() if not self._is_left_behind(old, line)}
        if takes_structure:
            # With one key on both sides, it shows that the heading above it was only renamed.
            lines |= {old: line for old, line in self._returning.items() if line}
        before_keys = _keys_of(self.before, lines, "before")
        for old, key in zip(self.before.entries, before_keys, strict=True):
            if old in self._returning:
                kept[key] = Kept(old, Keep.LOCAL)

        base_keys = before_keys
        if takes_structure:
            base_keys = _keys_of(self.after, _lines_among(self._current.entries, self.after.entries), "after")
        return Contents(Three(base_keys, [entry.line for entry in self._current.entries], before_keys), kept)

    def _is_left_behind(self, old: Entry, line: int) -> bool:
        """Whether it stays under a new heading while a neighbour goes back. With one key it would make the two one."""
        has_other_heading = self._standing[line].section != old.section
        return has_other_heading and any(at and back.headings == old.headings for back, at in self._returning.items())


def _title_of(document: Document) -> Block | None:
    """Return the top-level heading that a file opens with."""
    opening = next((block for block in document.blocks if block.kind not in (Kind.BLANK, Kind.FRONT_MATTER)), None)
    return opening if opening and opening.level == 1 else None


def _copy_key(entry: Entry) -> Hashable:
    return entry.headings, entry.text


def _lines_among(present: Sequence[Entry], past: Sequence[Entry]) -> dict[Entry, int]:
    """Map each past entry that is still there, perhaps in other words, to its line."""
    return {pair.old: pair.new.line for pair in pair_entries(past, present) if pair.old and pair.new}


def _keys_of(document: Document, lines: Mapping[Entry, int], version: str) -> Sequence[Key]:
    return [lines.get(entry) or (version, entry.line) for entry in document.entries]


def _raws_of(document: Document, kind: Kind) -> Iterable[str]:
    return [block.raw for block in document.blocks if block.kind is kind]


def _empty_in(document: Document) -> Counter[str]:
    """Count the headings and table headers that have nothing under them."""
    containers = [index for index, block in enumerate(document.blocks) if block.kind in _CONTAINERS]
    return Counter(document.blocks[index].raw for index in containers if _holds_nothing(document, index))


def _drop_emptied(current: Document, before: Document, after: Document, spared: Counter[str]) -> Document:
    """Remove the headings and table headers that a change brought, now that nothing is under them."""
    for kind in _CONTAINERS:
        brought = Counter(_raws_of(after, kind)) - Counter(_raws_of(before, kind)) - spared
        edits: dict[int, str | None] = {}
        for index, block in enumerate(current.blocks):
            if block.kind is kind and brought[block.raw] and _holds_nothing(current, index):
                brought[block.raw] -= 1
                edits[index] = None
        if edits:
            current = current.restructured(edits)
    return current


def _holds_nothing(document: Document, index: int) -> bool:
    """Whether the heading or table header at `index` has nothing under it."""
    container = document.blocks[index]
    following = next((block for block in document.blocks[index + 1 :] if block.kind is not Kind.BLANK), None)
    if following is None:
        return True
    if container.kind is Kind.TABLE_HEADER:
        return following.kind is not Kind.ROW
    return following.kind is Kind.HEADING and following.level <= container.level
