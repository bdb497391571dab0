"""A process that examines the stores named by its arguments. It takes no store's lock, and writes only the index.

After each store it prints a line of JSON: the brief so far, and the problems so far.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from memgit.api import Store, open_workspace
from memgit.commands.tracing import Tracer
from memgit.commands.verify.examining import Examiner, default_entries
from memgit.conversations.settings import conversation_settings
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError
from memgit.hooks.brief.wording import Wrong, write_brief
from memgit.hooks.remarks import describe_failure
from memgit.hooks.triage import ask_git
from memgit.store.snapshot import Snapshot

_SETTING = "memgit.brief"
_MAX_LIFE_SECONDS = 600


@explains_os_errors
def examine_stores(roots: Sequence[str], env: Mapping[str, str]) -> None:
    """One store that has the brief switched off does so for the conversation. One that fails keeps no other out."""
    problems: list[str] = []
    stores: list[tuple[Workspace, Snapshot]] = []
    for root in roots:
        if ask_git(root, env, "config", "--type=bool", _SETTING) == "false\n":
            return
        with _noting_failure(root, problems):
            workspace = open_workspace(Store(root, env=env))
            snapshot = workspace.snapshot()
            if not conversation_settings(snapshot.settings).brief:
                return
            if all(other.root != workspace.root for other, _ in stores):
                stores.append((workspace, snapshot))
    _report([], problems)

    # A store may lie inside another, and both may have the same file.
    by_place: dict[tuple[str, int], Wrong] = {}
    for workspace, snapshot in stores:
        with _noting_failure(str(workspace.root), problems):
            for wrong in _find_wrong(workspace, snapshot):
                by_place.setdefault((wrong.file, wrong.line), wrong)
        _report(list(by_place.values()), problems)


def _find_wrong(workspace: Workspace, snapshot: Snapshot) -> Iterator[Wrong]:
    entries = default_entries(snapshot)
    if not entries:
        return
    examiner = Examiner(workspace, Tracer.at(workspace, snapshot=snapshot))
    for entry, finding in examiner.find_wrong(entries):
        yield Wrong(str(workspace.root / entry.path), entry.line, entry.text, finding.verdict, finding.reason)


@contextmanager
def _noting_failure(root: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (MemgitError, OSError) as error:
        problems.append(f"{root}: {describe_failure(error)}")


def _report(wrongs: Sequence[Wrong], problems: Sequence[str]) -> None:
    # Past the deadline nobody reads this, and the other stores still need their index.
    with suppress(BrokenPipeError):
        sys.stdout.write(json.dumps([write_brief(wrongs), problems]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    signal.alarm(_MAX_LIFE_SECONDS)
    examine_stores(sys.argv[1:], os.environ)
