"""The merge of one file, as plain git asks a merge driver for it."""

from collections.abc import Mapping

from memgit.errors import MemgitError
from memgit.git.merging import merge_plainly
from memgit.merge.files import FileMerger
from memgit.merge.sides import Conflict, Keep, Three
from memgit.store.layouts import FileRule


def merge_for_git(
    path: str, rule: FileRule | None, base: bytes, ours: bytes, theirs: bytes, env: Mapping[str, str]
) -> tuple[bytes, bool]:
    """Return the merged file and whether it is clean. If not, markers surround only what is in dispute."""
    conflicts: list[Conflict] = []

    def merged(side: Keep) -> bytes:
        def decide(conflict: Conflict) -> Keep:
            conflicts.append(conflict)
            return side

        # Git's "ours" is the branch being merged into, so it takes the remote's place and comes first.
        return FileMerger(decide, env).merge(path, rule, Three(base, ours, theirs)) or b""

    try:
        as_ours = merged(Keep.REMOTE)
        if not conflicts:
            return as_ours, True
        as_theirs = merged(Keep.LOCAL)
        if (as_ours, as_theirs) != (ours, theirs) and as_ours and as_theirs:
            return merge_plainly(env, b"", as_ours, as_theirs)[0], False
    except MemgitError:
        return merge_plainly(env, base, ours, theirs)
    # Git may find no clash where we do, and a conflict must never be left without markers.
    marked, is_clean = merge_plainly(env, base, ours, theirs)
    return merge_plainly(env, b"", ours, theirs)[0] if is_clean else marked, False
