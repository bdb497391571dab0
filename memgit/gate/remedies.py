"""The commands that bring back what a change lost, without losing what was written since."""

import shlex
from collections.abc import Sequence

from memgit.gate.review import count_lines
from memgit.snapshot import Snapshot


def restore_from(base: str, paths: Sequence[str], *, staged: bool = False) -> str:
    where = " --staged --worktree" if staged else ""
    return f"restore it with `git restore --source={base}{where} -- {shlex.join(paths)}`"


def restore_by_merging(command: str = "memgit check --restore") -> str:
    return f"restore it, and keep what was written since, with `{command}`"


def has_new_text(before: Snapshot, live: Snapshot, paths: Sequence[str]) -> bool:
    """Whether going back to `before` would discard a line, which rules out `git restore`."""
    return any(count_lines(live.text(path)).keys() - count_lines(before.text(path)).keys() for path in paths)
