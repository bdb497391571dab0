"""A memory, where the layout has `topics_are_memories`: a note, and its listing in the index.

    MEMORY.md    - [Staging](staging.md) — on port 8443      the listing, with its title and hook
    staging.md   description: Staging is on port 8443        the description
                 Staging listens on port 8443.               the body, of one entry or more

The listing and the description sum up the body. In any other layout there are no memories, and all here is idle.
"""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.formats.descriptions import find_description
from memgit.formats.document import Document
from memgit.formats.listings import Listing, has_children, read_listings, without_listing
from memgit.formats.placement import add_raws
from memgit.formats.pointers import find_pointers, find_wiki_links, pointer_targets
from memgit.model import Entry, Kind
from memgit.store.layouts import Role
from memgit.store.links import LinkTargets
from memgit.store.snapshot import Snapshot, saved

OVERFLOW_MARK = "has no room for"
"""This ends the description of a topic that holds evicted lines. It is a part of the index, and no memory."""

MAX_SUMMARY_CHARS = 200
"""For a hook or a description that memgit writes."""

_BARE_KINDS = (Kind.BLANK, Kind.FRONT_MATTER, Kind.HEADING)


class Memory(NamedTuple):
    """Any part may be missing, and the note itself too."""

    path: str
    listings: Sequence[Listing]
    description: Entry | None
    body: Sequence[Entry]

    @property
    def name(self) -> str:
        """The words of the file's name."""
        stem = posixpath.splitext(posixpath.basename(self.path))[0]
        return stem.replace("_", " ").replace("-", " ")

    @property
    def summaries(self) -> list[tuple[Entry, str]]:
        """Each listing and the description, with what it says of this memory."""
        summaries = [(listing.entry, listing.text) for listing in self.listings]
        if self.description:
            summaries.append((self.description, self.description.text))
        return summaries


class Memories:
    """The memories of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._links = LinkTargets(snapshot)

    def is_note(self, path: str) -> bool:
        """Whether `path` is, or would be, the note of a memory."""
        snapshot = self._snapshot
        is_topic = snapshot.layout.topics_are_memories and snapshot.role(path) is Role.TOPIC
        return is_topic and not self._is_overflow(path)

    def is_index(self, path: str) -> bool:
        snapshot = self._snapshot
        return snapshot.layout.topics_are_memories and (snapshot.role(path) is Role.HOT or self._is_overflow(path))

    def is_note_or_index(self, path: str) -> bool:
        """Whether a change to an entry of `path` may be carried to the rest of its memory."""
        return self.is_note(path) or self.is_index(path)

    def at(self, path: str) -> Memory:
        listings = self.listings.get(path, [])
        if self._snapshot.is_garbled_topic(path):
            return Memory(path, listings, None, ())
        note = self._snapshot.any_document(path)
        return Memory(path, listings, find_description(note), note.entries)

    @cached_property
    def index_entries(self) -> list[Entry]:
        paths = filter(self.is_index, self._snapshot.paths(Role.HOT, Role.TOPIC))
        return [entry for path in paths for entry in self._snapshot.any_document(path).entries]

    @cached_property
    def listings(self) -> dict[str, list[Listing]]:
        """By the note that they name, in the order of the index."""
        by_note = defaultdict(list)
        for entry in self.index_entries:
            for path, listing in self.listed_by(entry):
                by_note[path].append(listing)
        return dict(by_note)

    def listed_by(self, entry: Entry) -> list[tuple[str, Listing]]:
        """Return the notes that an entry of the index lists. Neither need still be there."""
        if not self.is_index(entry.path):
            return []
        found = []
        for listing in read_listings(entry):
            if listing.is_wiki_link:
                beside_index = posixpath.join(self._snapshot.layout.folder, f"{listing.target}.md")
                paths = self._links.find(listing.target) or [beside_index]
            else:
                paths = pointer_targets(listing.target, entry.path, self._snapshot.layout.folder)
            if path := next(filter(self.is_note, paths), None):
                found.append((path, listing))
        return found

    def named_in(self, entry: Entry) -> set[str]:
        """Return the paths that the pointers and `[[links]]` of an entry may mean."""
        paths: set[str] = set()
        for pointer in find_pointers(entry.text):
            paths.update(pointer_targets(pointer, entry.path, self._snapshot.layout.folder))
        for name in find_wiki_links(entry.text):
            paths.update(self._links.find(name))
        return paths | {path for path, _ in self.listed_by(entry)}

    def is_in_index(self, path: str) -> bool:
        """Whether the index lists a note, or at least mentions it."""
        return path in self.listings or any(path in self.named_in(entry) for entry in self.index_entries)

    def stand_in_for(self, entries: Sequence[Entry]) -> Entry | None:
        """Return the entry that stands for all of these, if they are one memory's body and its line in the index.

        Of several in the body that is the first of the note, which states what the others explain.
        """
        notes = list(filter(self.is_note, {entry.path for entry in entries}))
        if len(notes) != 1:
            return None
        (path,) = notes
        in_body = [entry for entry in entries if entry.path == path]
        in_index = [entry for entry in entries if entry.path != path]
        if not in_index or not all(self.is_index(entry.path) and path in self.named_in(entry) for entry in in_index):
            return None
        if len(in_body) == 1:
            return in_body[0]
        return next((first for first in self.at(path).body[:1] if first in in_body), None)

    def _is_overflow(self, path: str) -> bool:
        if self._snapshot.role(path) is not Role.TOPIC or OVERFLOW_MARK not in self._snapshot.text(path):
            return False
        description = find_description(self._snapshot.any_document(path))
        return description is not None and description.text.endswith(OVERFLOW_MARK)


def is_bare(note: Document) -> bool:
    """Whether a note has nothing left but its front matter and headings."""
    return all(block.kind in _BARE_KINDS for block in note.blocks)


def without_listings(snapshot: Snapshot, path: str) -> dict[str, bytes | None]:
    """Return the writes that take a note out of the index. A listing with bullets below it stays, for their sake."""
    writes: dict[str, bytes | None] = {}
    while True:
        current = snapshot.with_files(writes)
        listings = Memories(current).listings.get(path, [])
        listing = next((listing for listing in listings if not has_children(listing)), None)
        if listing is None:
            return writes
        index = current.document(listing.entry.path)
        writes |= saved(index.replaced({listing.entry: without_listing(listing)}))


def without_memory(snapshot: Snapshot, path: str) -> dict[str, bytes | None]:
    """Return the writes that remove a note with its listings."""
    return without_listings(snapshot, path) | {path: None}


def with_listing(snapshot: Snapshot, raw: str, kind: Kind = Kind.BULLET) -> dict[str, bytes | None]:
    """Return the write that puts a line below the last listing of the main file, or else at its end."""
    path = snapshot.path_of(Role.HOT)
    if path is None:
        return {}
    index = snapshot.document(path)
    last = last_listing(snapshot)
    if last is None or last.entry.kind is not kind:
        return saved(add_raws(index, [raw], kind))
    return saved(index.inserted(index.index_of(last.entry) + 1, [raw], kind))


def last_listing(snapshot: Snapshot) -> Listing | None:
    """Return the last listing of the main file that opens an entry."""
    memories = Memories(snapshot)
    path = snapshot.path_of(Role.HOT)
    for entry in reversed(snapshot.document(path).entries if path else ()):
        for _, listing in memories.listed_by(entry)[:1]:
            if "\n" not in entry.raw[: listing.link.start]:
                return listing
    return None


def with_listings_from(snapshot: Snapshot, other: Snapshot, path: str) -> dict[str, bytes | None]:
    """Return the write that lists a note as `other` does, if `snapshot` does not list it."""
    listings = Memories(other).listings.get(path)
    if not listings or path in Memories(snapshot).listings:
        return {}
    listing = listings[0]
    if without_listing(listing) is None:
        return with_listing(snapshot, listing.entry.raw, listing.entry.kind)
    return with_listing(snapshot, f"- {listing.read(listing.span)}")
