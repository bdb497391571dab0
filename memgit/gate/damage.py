"""Text that an agent would wrongly take for memory: conflict markers, and claims that were retracted."""

from collections.abc import Iterable, Iterator

from memgit.formats.blocks import Dialect
from memgit.gate.review import Fault, Review, only_new
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.retractions import read_retractions, restates
from memgit.store.snapshot import Snapshot

_MARKER = lazy_pattern(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}")
_FENCE = lazy_pattern(r"```|~~~")


def check_conflict_markers(review: Review) -> Iterator[Finding]:
    return only_new(find_conflicts(review.after, review.paths), lambda: find_conflicts(review.before, review.paths))


def find_conflicts(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Fault]:
    """Report each conflict once, at its first marker. One inside a code fence is an example."""
    for path in paths:
        rule = snapshot.rule(path)
        if rule is None or (rule.role is Role.SKILL and rule.dialect is Dialect.OPAQUE):
            continue
        text = snapshot.text(path)
        markers = marker_lines(text)
        fenced = _fenced_lines(text) if markers else set()
        is_open = False
        for number, line in markers:
            if (line[0] == "<" or (line[0] == ">" and not is_open)) and number not in fenced:
                message = "a conflict marker was left here, and an agent would read both sides as memory"
                fix = "keep the lines that are true, and delete the <<<<<<<, ======= and >>>>>>> lines"
                yield Fault(("conflict", line), Finding("conflict-marker", "error", path, number, message, fix))
            is_open = line[0] == "<" or (is_open and line[0] != ">")


def marker_lines(text: str) -> list[tuple[int, str]]:
    """Return git's conflict markers with their line numbers. `=======` alone only underlines a heading."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    lines = (line.rstrip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if _MARKER.fullmatch(line)]


def _fenced_lines(text: str) -> set[int]:
    fences = [number for number, line in enumerate(text.split("\n"), 1) if _FENCE.match(line)]
    return {number for start, end in zip(fences[::2], fences[1::2], strict=False) for number in range(start, end)}


def check_retractions(review: Review) -> Iterator[Finding]:
    """Logs may repeat a claim, since they record what was said. A copy that was there already is not new."""
    if not read_retractions(review.after):
        return
    deltas = [delta for delta in review.deltas if delta.new and review.after.role(delta.new.path) in ENTRY_ROLES]
    now = find_retracted_claims(review.after, (delta.entry for delta in deltas))
    yield from only_new(now, lambda: find_retracted_claims(review.after, (d.old for d in deltas if d.old)))


def find_retracted_claims(snapshot: Snapshot, entries: Iterable[Entry]) -> Iterator[Fault]:
    retractions = read_retractions(snapshot)
    for entry in entries if retractions else ():
        if found := next((claim for claim in retractions if restates(entry.text, claim.text)), None):
            message = f"{quoted(entry.text)} repeats a claim that was retracted on {found.date}"
            fix = f"remove it; if it is true after all, undo the retraction that `memgit log {found.id}` shows"
            yield Fault(("retracted", found.id), Finding("retracted", "error", entry.path, entry.line, message, fix))
