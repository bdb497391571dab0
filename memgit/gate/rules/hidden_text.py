"""The rule against text that an agent reads as memory and a reviewer cannot see."""

from collections.abc import Iterable, Iterator

from memgit.gate.changeset import Changeset
from memgit.messages import counted
from memgit.model import Finding
from memgit.store.snapshot import Snapshot
from memgit.text.invisible import find_invisible


def check_hidden_text(changeset: Changeset) -> Iterator[Finding]:
    paths = changeset.paths_read_as_memory()
    return changeset.newly_found(lambda snapshot: _find_hidden_text(snapshot, paths))


def _find_hidden_text(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    for path in paths:
        text = snapshot.text(path)
        if not any(find_invisible(text)):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if runs := list(find_invisible(line)):
                yield _describe(path, number, runs[0].start() + 1, "".join(run[0] for run in runs))


def _describe(path: str, line: int, column: int, hidden: str) -> Finding:
    """What the characters spell is left out, since hooks show a finding to the agent that they were meant for."""
    count = counted(len(hidden), "invisible character")
    message = f"an agent would read {count} here, from U+{ord(hidden[0]):04X} in column {column}"
    fix = "type the line again without them, and find out where it came from"
    return Finding("hidden-text", "error", path, line, message, fix, key=(hidden,))
