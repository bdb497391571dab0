"""What else goes when a part of a memory does, and what must then stay away."""

from memgit.engine.workspace import Workspace
from memgit.formats.document import Document
from memgit.formats.listings import Listing
from memgit.git.commits import list_commits
from memgit.history.revisions import op_of
from memgit.model import Entry
from memgit.store.layouts import Role
from memgit.store.memories import Memories, is_bare, without_memory
from memgit.store.selection import find_path, fold_piece
from memgit.store.snapshot import Snapshot, saved
from memgit.text.revisions import words_of

_REMOVING_OPS = ("forget", "retract", "resolve")


def note_named(snapshot: Snapshot, query: str) -> str | None:
    """Return the note that `query` is the path of."""
    path = find_path(snapshot, query.strip()) if snapshot.layout.topics_are_memories else None
    return path if path and Memories(snapshot).is_note(path) else None


def without_entry(snapshot: Snapshot, entry: Entry) -> dict[str, bytes | None]:
    """Return the writes that remove a whole entry, and what goes with it."""
    return with_its_memory(snapshot, snapshot.document(entry.path).without([entry]), entry)


def with_its_memory(snapshot: Snapshot, changed: Document, removed: Entry) -> dict[str, bytes | None]:
    """Return the writes that store a file that has lost an entry. A memory goes whole if that was all it said."""
    writes = saved(changed)
    memories = Memories(snapshot)
    if memories.is_note(changed.path) and is_bare(changed):
        return without_memory(snapshot, changed.path)
    still_listed = Memories(snapshot.with_files(writes)).listings
    for path, listing in memories.listed_by(removed):
        if path not in still_listed and _says_it_all(snapshot, listing, path):
            writes[path] = None
    return writes


def without_loser(snapshot: Snapshot, loser: Entry, winner: Entry) -> dict[str, bytes | None]:
    """Return the writes that remove the side that lost a conflict. A note that stays keeps its link in the index."""
    document = snapshot.document(loser.path)
    found = document.find(loser)
    if found is None:
        return {}
    memories = Memories(snapshot)
    changed = document.without([found])
    writes = with_its_memory(snapshot, changed, found)
    winners_notes = {winner.path, *(path for path, _ in memories.listed_by(winner))}
    if any(path in writes and writes[path] is None for path in winners_notes):
        writes = saved(changed)

    listings = memories.listed_by(found)
    if len(listings) != 1:
        return writes
    path, listing = listings[0]
    after = snapshot.with_files(writes)
    is_stranded = after.read(path) is not None and path not in Memories(after).listings
    if is_stranded and listing.hook:
        return saved(document.replaced({found: listing.reworded(hook="")}))
    return writes


def _says_it_all(snapshot: Snapshot, listing: Listing, path: str) -> bool:
    """Whether a note has no word that its listing lacks."""
    if snapshot.read(path) is None or snapshot.is_garbled_topic(path):
        return False
    memory = Memories(snapshot).at(path)
    if not is_bare(snapshot.document(path).without(memory.body)):
        return False
    said = words_of(f"{listing.text} {memory.name}")
    parts = [*memory.body, memory.description]
    return len(memory.body) <= 1 and all(words_of(part.text) <= said for part in parts if part)


def without_hooks(snapshot: Snapshot, path: str, piece: str) -> dict[str, bytes | None]:
    """Return the write that cuts the hook of a note's listing if it has these words. The link stays."""
    wanted = fold_piece(piece)
    for listing in Memories(snapshot).at(path).listings:
        if wanted in listing.hook_text.casefold():
            return saved(snapshot.document(listing.entry.path).replaced({listing.entry: listing.reworded(hook="")}))
    return {}


def find_unlisting(workspace: Workspace, snapshot: Snapshot, path: str) -> str | None:
    """Return the commit in which a command took a note's line out of the index, if one did."""
    repo = workspace.repo
    memories = Memories(snapshot)
    if repo is None or not memories.is_note(path) or repo.commit_id("HEAD") is None:
        return None
    index_files = filter(memories.is_index, snapshot.paths(Role.HOT, Role.TOPIC))
    for commit in list_commits(repo, "HEAD", pathspecs=repo.literal([path, *index_files])):
        if op_of(commit) not in _REMOVING_OPS or not commit.parents:
            continue
        before = workspace.snapshot_at(commit.parents[0], snapshot)
        after = workspace.snapshot_at(commit.id, snapshot)
        if after.read(path) is None:
            return None
        if Memories(before).is_in_index(path) and not Memories(after).is_in_index(path):
            return commit.id
    return None
