"""A process that examines the stores named by its arguments. It takes no store's lock, and writes only the index.

After each step it prints a line of JSON: the brief so far, and the problems so far.
"""

import gc
import json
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
from memgit.engine.workspace import explains_os_errors
from memgit.errors import MemgitError
from memgit.hooks.brief.wording import Wrong, write_brief
from memgit.hooks.remarks import describe_failure
from memgit.hooks.triage import ask_git
from memgit.model import Entry

_SETTING = "memgit.brief"
_MAX_LIFE_SECONDS = 600


class _Opened(NamedTuple):
    root: Path
    examiner: Examiner
    entries: Sequence[Entry]


@explains_os_errors
def examine_stores(roots: Sequence[str], env: Mapping[str, str]) -> None:
    """One store that fails keeps no other out."""
    problems: list[str] = []
    stores = _open_stores(roots, env, problems)
    _report([], problems)
    # A store may lie inside another, and both may have the same file.
    by_place: dict[tuple[str, int], Wrong] = {}
    # The quicker check is first, so that a large store has its findings by the deadline.
    for find in (Examiner.find_broken, Examiner.find_certainly_stale):
        for root, examiner, entries in stores:
            with _noting_failure(str(root), problems):
                for entry, finding in find(examiner, entries).items():
                    file = str(root / entry.path)
                    by_place[file, entry.line] = Wrong(file, entry.line, entry.text, finding.verdict, finding.reason)
            _report(list(by_place.values()), problems)


def _open_stores(roots: Sequence[str], env: Mapping[str, str], problems: list[str]) -> list[_Opened]:
    """Return those that have entries, or none if any store has the brief switched off."""
    stores: dict[Path, _Opened] = {}
    for root in roots:
        if ask_git(root, env, "config", "--type=bool", _SETTING) == "false\n":
            return []
        with _noting_failure(root, problems):
            workspace = open_workspace(Store(root, env=env))
            snapshot = workspace.snapshot()
            if not conversation_settings(snapshot.settings).brief:
                return []
            if entries := default_entries(snapshot):
                examiner = Examiner(workspace, Tracer.at(workspace, snapshot=snapshot))
                stores[workspace.root] = _Opened(workspace.root, examiner, entries)
    return list(stores.values())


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
    signal.alarm(_MAX_LIFE_SECONDS)
    examine_stores(sys.argv[1:], os.environ)
