"""The rule against git's conflict markers, between which an agent would read both sides as memory."""

from collections.abc import Iterable, Iterator

from memgit.gate.changeset import Changeset
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.store.snapshot import Snapshot

_MARKER = lazy_pattern(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}")
_FENCE = lazy_pattern(r"```|~~~")


def check_conflict_markers(changeset: Changeset) -> Iterator[Finding]:
    paths = changeset.paths_read_as_memory()
    return changeset.newly_found(lambda snapshot: _find_conflicts(snapshot, paths))


def marker_lines(text: str) -> list[tuple[int, str]]:
    """Return git's conflict markers with their line numbers. `=======` alone only underlines a heading."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    lines = [line.rstrip() for line in text.split("\n")]
    return [(number, line) for number, line in enumerate(lines, 1) if _MARKER.fullmatch(line)]


def _find_conflicts(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    message = "a conflict marker was left here, and an agent would read both sides as memory"
    fix = "keep the lines that are true, and delete the <<<<<<<, ======= and >>>>>>> lines"
    for path in paths:
        for number, marker in _first_markers(snapshot.text(path)):
            yield Finding("conflict-marker", "error", path, number, message, fix, key=(marker,))


def _first_markers(text: str) -> Iterator[tuple[int, str]]:
    """Yield one marker for each conflict: its opening, or its closing if the opening was deleted."""
    markers = marker_lines(text)
    if not markers:
        return
    examples = _fenced_lines(text)
    is_open = False
    for number, marker in markers:
        opens, closes = marker.startswith("<"), marker.startswith(">")
        if (opens or (closes and not is_open)) and number not in examples:
            yield number, marker
        if opens or closes:
            is_open = opens


def _fenced_lines(text: str) -> set[int]:
    fences = [number for number, line in enumerate(text.split("\n"), 1) if _FENCE.match(line)]
    fenced: set[int] = set()
    for opening, closing in zip(fences[::2], fences[1::2], strict=False):
        fenced.update(range(opening, closing))
    return fenced
