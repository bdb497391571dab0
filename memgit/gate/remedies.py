"""The commands that bring back what a change lost, without losing what was written since."""

import re
import shlex
from collections.abc import Sequence

from memgit.gate.review import count_lines
from memgit.secrets import find_secrets
from memgit.store.snapshot import Snapshot


def restore_from(base: str, paths: Sequence[str], *, staged: bool = False) -> str:
    where = " --staged --worktree" if staged else ""
    return f"restore it with `git restore --source={base}{where} -- {shlex.join(paths)}`"


def restore_by_merging(command: str = "memgit check --restore") -> str:
    return f"restore it, and keep what was written since, with `{command}`"


def with_option(fix: str, option: str) -> str:
    """Put `option`, such as "-C DIR ", into each git and memgit command of a fix."""
    return re.sub(r"(`|&& )(git|memgit) ", lambda command: command[0] + option, fix)


def needs_merging(before: Snapshot, live: Snapshot, paths: Sequence[str]) -> bool:
    """Whether `git restore` would discard a line, or bring back a secret that was taken out."""
    allowed = live.allowed_secrets()
    revived = (s for p in paths for s in find_secrets(before.text(p), allowed) if s.value not in live.text(p))
    return has_new_text(before, live, paths) or any(revived)


def has_new_text(before: Snapshot, live: Snapshot, paths: Sequence[str]) -> bool:
    """Whether going back to `before` would discard a line."""
    return any(count_lines(live.text(path)).keys() - count_lines(before.text(path)).keys() for path in paths)
