"""Carrying a rewording of one part of a memory to its other parts, where that is certain.

What is left behind is named by `gate/half_memories.py`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memgit.formats.descriptions import find_description, is_description, with_description
from memgit.formats.document import Document
from memgit.formats.entries import format_cell, read_entry, read_stamp
from memgit.formats.listings import Listing
from memgit.formats.refs import split_tags
from memgit.model import Entry, Kind
from memgit.store.memories import MAX_SUMMARY_CHARS, Memories, Memory
from memgit.store.snapshot import Snapshot, saved
from memgit.text.revisions import Revision


class Carried(NamedTuple):
    writes: dict[str, bytes | None]
    parts: list[tuple[Entry, Entry]]
    """Each part that was reworded, before and after."""


def carry_rewording(snapshot: Snapshot, old: Entry, new: Entry) -> Carried:
    """`snapshot` has `new` in the place of `old` already."""
    carried = Carried({}, [])
    for path, revision in _revisions(Memories(snapshot), old, new):
        memory = Memories(snapshot).at(path)
        # An entry of the index may list the note twice, and its second rewording would undo the first.
        for part, raw in dict(_Carrier(memory, revision, new).reword_others()).items():
            document = snapshot.with_files(carried.writes).document(part.path)
            # A description that was put on one line has moved the body up.
            current = part if is_description(part) else document.find(part) or part
            changed, reworded = with_part_reworded(document, current, raw)
            carried.writes.update(saved(changed))
            carried.parts.append((part, reworded))
    return carried


def with_part_reworded(document: Document, entry: Entry, raw: str) -> tuple[Document, Entry]:
    """Return the document with `raw` for an entry or its description, and that as it then stands."""
    if is_description(entry):
        changed = with_description(document, split_tags(raw)[0])
        return changed, find_description(changed) or entry
    changed = document.replaced({entry: raw})
    new_id, _, _ = read_entry(raw, entry.kind)
    return changed, next(found for found in changed.entries if found.id == new_id and found.line >= entry.line)


def _revisions(memories: Memories, old: Entry, new: Entry) -> Iterator[tuple[str, Revision]]:
    """Yield each memory that the entry is a part of, with what changed in that part."""
    if memories.is_note(new.path):
        yield new.path, Revision(read_stamp(old.text).body, read_stamp(new.text).body)
    earlier = dict(memories.listed_by(old))
    for path, listing in memories.listed_by(new):
        if path in earlier:
            is_title_kept = earlier[path].read(earlier[path].title) == listing.read(listing.title)
            texts = [one.hook_text if is_title_kept else one.text for one in (earlier[path], listing)]
            yield path, Revision(*texts)


class _Carrier:
    def __init__(self, memory: Memory, revision: Revision, source: Entry) -> None:
        self._memory = memory
        self._revision = revision
        self._source = source
        self._is_from_body = source in memory.body
        self._holders = [entry for entry in memory.body if entry != source and revision.find_old_words(entry.text)]
        """The other entries of the body that have the old words."""
        titles = [listing.read(listing.title) for listing in memory.listings]
        self._subject = " ".join([memory.name, *titles])

    def reword_others(self) -> Iterator[tuple[Entry, str]]:
        """Yield each part that follows, with its new lines."""
        for listing in self._memory.listings:
            if listing.entry != self._source and (raw := self._reworded_listing(listing)):
                yield listing.entry, raw
        description = self._memory.description
        if description and description != self._source and (text := self._reworded_summary(description.text)):
            yield description, text
        # Two entries of a body are two statements, and a summary's value may be that of either.
        if not self._is_from_body and len(self._holders) == 1:
            (entry,) = self._holders
            about = " ".join([self._subject, *entry.headings])
            if self._revision.surely_applies_to(entry.text, known=self._subject, known_of_text=about):
                yield entry, self._revision.applied_to(entry.raw)

    def _reworded_listing(self, listing: Listing) -> str | None:
        old_title, old_hook = listing.read(listing.title), listing.read(listing.hook)
        title = self._swapped(old_title) if self._revision.find_old_words(old_title) else old_title
        hook = self._reworded_summary(old_hook)
        if hook is None and not self._revision.find_old_words(old_hook) and title != old_title:
            hook = old_hook
        # A line that was put half right would contradict itself.
        if title is None or hook is None:
            return None
        hook = listing.without_title(hook)
        return listing.reworded(title=title, hook=format_cell(hook) if listing.entry.kind is Kind.ROW else hook)

    def _reworded_summary(self, summary: str) -> str | None:
        if swapped := self._swapped(summary):
            return swapped
        is_copy = _plain(summary) == _plain(self._revision.old)
        line = " ".join(self._revision.new.split())
        fits = 0 < len(line) <= max(MAX_SUMMARY_CHARS, len(summary))
        return line if is_copy and fits and line != summary else None

    def _swapped(self, summary: str) -> str | None:
        if self._is_about_earlier_entry(summary):
            return None
        known = [self._subject, *self._source.headings]
        if self._is_from_body and not self._holders:
            # The value is nowhere else in the body, so the summary may have its other words from any entry.
            known += [entry.text for entry in self._memory.body]
        known_of_text = None if self._is_from_body else self._subject
        if self._revision.surely_applies_to(summary, known=" ".join(known), known_of_text=known_of_text):
            return self._revision.applied_to(summary)
        return None

    def _is_about_earlier_entry(self, summary: str) -> bool:
        """Whether an entry above the reworded one still has the old words, and bears the summary out as well."""
        earlier = [entry for entry in self._holders if self._is_from_body and entry.line < self._source.line]
        grounds = [" ".join([self._subject, *entry.headings, entry.text]) for entry in earlier]
        return any(self._revision.finds_old_words_borne_out(summary, by=text) for text in grounds)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")
