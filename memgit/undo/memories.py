"""Keeping a memory whole where an undo takes back only some of what a change did to it."""

from collections.abc import Callable

from memgit.commands.memories.carrying import carry_rewording
from memgit.formats.descriptions import find_description, with_description
from memgit.formats.document import Document
from memgit.model import Entry
from memgit.store.diff import diff_snapshots
from memgit.store.memories import Memories, is_bare, with_listings_from, without_listings, without_memory
from memgit.store.snapshot import Snapshot, Writes, saved
from memgit.text.sentences import split_sentences
from memgit.text.support import has_words_of
from memgit.text.tokens import terms

_MIN_TELLING_TERMS = 2


def complete_memories(current: Snapshot, writes: Writes, before: Snapshot, after: Snapshot) -> dict[str, bytes | None]:
    """Return the further writes for an undo of the change from `before` to `after`, which so far has `writes`.

    Only what that change made or deleted is completed. A note that has entries keeps its front matter and its line.
    """
    further: dict[str, bytes | None] = {}

    def undone() -> Snapshot:
        return current.with_files({**writes, **further})

    memories = Memories(undone())
    relisted = memories.listings.keys() - Memories(current).listings.keys()
    for path in sorted({*filter(memories.is_note, writes), *relisted}):
        was_created = before.read(path) is None and after.read(path) is not None
        was_deleted = before.read(path) is not None and after.read(path) is None
        is_there = undone().read(path) is not None
        if was_created and not is_there:
            if path in Memories(after).listings and path not in Memories(before).listings:
                further |= without_listings(undone(), path)
        elif was_deleted and not is_there and path in relisted:
            further[path] = before.read(path)
        elif is_there and (was_created or was_deleted) and not is_bare(undone().any_document(path)):
            whole = current if was_created else before
            further[path] = _with_front_matter(undone().document(path), whole.any_document(path))
            further |= with_listings_from(undone(), whole, path)
    planned = current.with_files(writes)
    return {path: data for path, data in further.items() if data != planned.read(path)}


def with_entry_undone(
    current: Snapshot, entry: Entry, raw: str | None, before: Callable[[], Snapshot]
) -> dict[str, bytes | None]:
    """Return the writes that give an entry the lines `raw`, or remove it for None, and keep its memory whole.

    `before` reads the store as it was before the entry was first written, which is slow and seldom needed.
    """
    document = current.document(entry.path)
    memories = Memories(current)
    listings = [listing for path, listing in memories.listed_by(entry) if current.read(path) is not None]
    if raw is None and len(listings) == 1:
        # The note has something else to say, or it would have gone first, and with it this line.
        return saved(document.replaced({entry: listings[0].reworded(hook="")}))
    changed = document.replaced({entry: raw})
    writes = saved(changed)
    if not memories.is_note(entry.path):
        return writes
    if raw is None and is_bare(changed):
        return without_memory(current, entry.path)
    writes |= carry_back(current, writes)
    return writes | _without_description_of(entry, current.with_files(writes).document(entry.path), before)


def _without_description_of(
    undone: Entry, note: Document, read_before: Callable[[], Snapshot]
) -> dict[str, bytes | None]:
    """The host shows a description to the agent, so one that rests on what is gone must go too.

    The description that the note had before comes back, or else the note's own first words stand in.
    """
    description = find_description(note)
    if description is None or not note.entries:
        return {}
    staying = terms(" ".join(entry.text for entry in note.entries))
    gone = terms(undone.text) - staying
    described = terms(description.text)
    if len(described & gone) < _MIN_TELLING_TERMS:
        return {}
    before = read_before()
    earlier = find_description(before.any_document(undone.path)) if before.read(undone.path) else None
    if earlier and not has_words_of(earlier.text, undone.text):
        return {} if earlier.text == description.text else saved(with_description(note, earlier.text))
    first_sentence = next(split_sentences(note.entries[0].text), "")
    return saved(with_description(note, first_sentence))


def carry_back(current: Snapshot, writes: Writes) -> dict[str, bytes | None]:
    """Return the writes that give the other parts of a memory the old words that `writes` give an entry."""
    further: dict[str, bytes | None] = {}
    for delta in diff_snapshots(current, current.with_files(writes), writes):
        undone = current.with_files({**writes, **further})
        if delta.old and delta.new and (now := undone.document(delta.new.path).find(delta.new)):
            further |= carry_rewording(undone, delta.old, now).writes
    return further


def _with_front_matter(note: Document, model: Document) -> bytes:
    """Return a note that has the front matter of `model`, if it has none of its own."""
    if model.front_matter is None or note.front_matter:
        return note.render()
    newline = note.encoding.newline
    front_matter = f"{model.front_matter.raw}\n\n".replace("\n", newline)
    return note.encoding.encode(front_matter + note.text.lstrip("\r\n"), note.path)
