"""A process that examines some stores. It takes no store's lock, and writes only the index.

Its arguments are the seconds that the hook waits for it, and the stores' roots.
After each step it prints a line of JSON: the brief so far, and the problems so far.
"""

import fcntl
import gc
import json
import math
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memgit.api import Store, open_workspace
from memgit.commands.tracing import Tracer
from memgit.commands.verify.examining import Examiner, default_entries
from memgit.conversations.settings import conversation_settings
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError
from memgit.history.index.location import index_folder
from memgit.hooks.brief.deadline import is_switched_off
from memgit.hooks.brief.wording import Wrong, write_brief
from memgit.hooks.remarks import describe_failure
from memgit.model import Entry
from memgit.store.layouts import CONFIG_PATH

_MAX_LIFE_SECONDS = 600


class _Opened(NamedTuple):
    root: Path
    examiner: Examiner
    entries: Sequence[Entry]
    has_index: bool


def main(deadline_seconds: float, roots: Sequence[str], env: Mapping[str, str]) -> None:
    # Conversations may start faster than they are checked, and one worker is enough to build the index.
    may_stay = _is_only_worker(roots)
    signal.alarm(_MAX_LIFE_SECONDS if may_stay else math.ceil(deadline_seconds) + 1)
    without_index = examine_stores(roots, env)
    if may_stay and without_index and _is_late():
        examine_stores(without_index, env, indexes_all=True)


def _is_only_worker(roots: Sequence[str]) -> bool:
    """The folder of the outermost store is itself the lock, so that no file is made. It is held until the exit."""
    try:
        fcntl.flock(os.open(roots[-1], os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Some file systems lock no folder.
        return not isinstance(error, BlockingIOError)
    return True


def _is_late() -> bool:
    """Whether the hook has stopped reading."""
    try:
        os.write(sys.stdout.fileno(), b" ")
    except BrokenPipeError:
        return True
    return False


@explains_os_errors
def examine_stores(roots: Sequence[str], env: Mapping[str, str], *, indexes_all: bool = False) -> list[str]:
    """Return the roots of those that were given no index. One store that fails keeps no other out."""
    problems: list[str] = []
    stores = _open_stores(roots, env, problems, indexes_all=indexes_all)
    _report([], problems)
    # A store may lie inside another, and both may have the same file.
    by_place: dict[tuple[str, int], Wrong] = {}
    # The quicker check is first, so that a large store has its findings by the deadline.
    for find in (Examiner.find_broken, Examiner.find_certainly_stale):
        for root, examiner, entries, _ in stores:
            with _noting_failure(str(root), problems):
                for entry, finding in find(examiner, entries).items():
                    file = str(root / entry.path)
                    by_place[file, entry.line] = Wrong(file, entry.line, entry.text, finding.verdict, finding.reason)
            _report(list(by_place.values()), problems)
    return [str(store.root) for store in stores if not store.has_index]


def _open_stores(
    roots: Sequence[str], env: Mapping[str, str], problems: list[str], *, indexes_all: bool
) -> list[_Opened]:
    """Return those that have entries, or none if any store has the brief switched off."""
    stores: dict[Path, _Opened] = {}
    for root in roots:
        if is_switched_off(root, env):
            return []
        with _noting_failure(root, problems):
            workspace = open_workspace(Store(root, env=env))
            workspace.may_write_index = indexes_all or not _is_untouched(workspace)
            snapshot = workspace.snapshot()
            if not conversation_settings(snapshot.settings).brief:
                return []
            if entries := default_entries(snapshot):
                examiner = Examiner(workspace, Tracer.at(workspace, snapshot=snapshot))
                stores[workspace.root] = _Opened(workspace.root, examiner, entries, workspace.may_write_index)
    return list(stores.values())


def _is_untouched(workspace: Workspace) -> bool:
    """Whether it is in a repository where nobody has used memgit. The agent opens many such."""
    repo = workspace.repo
    return repo is not None and not index_folder(repo).exists() and not (workspace.root / CONFIG_PATH).exists()


@contextmanager
def _noting_failure(root: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (MemgitError, OSError) as error:
        problems.append(f"{root}: {describe_failure(error)}")


def _report(wrongs: Sequence[Wrong], problems: Sequence[str]) -> None:
    # Past the deadline nobody reads this, and the other stores still need their index.
    with suppress(BrokenPipeError):
        sys.stdout.write(json.dumps([write_brief(wrongs), list(dict.fromkeys(problems))]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    # As the command line does.
    gc.set_threshold(50_000)
    main(float(sys.argv[1]), sys.argv[2:], os.environ)
