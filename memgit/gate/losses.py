"""Rules against losing things: logs only grow, and no file or folder is gutted."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from memgit.diff import Action
from memgit.formats.entries import is_protected
from memgit.formats.logs import log_day
from memgit.gate.review import Review
from memgit.layouts import Role
from memgit.model import Entry, Finding, counted
from memgit.plan import quoted
from memgit.snapshot import Snapshot


def check_logs(review: Review) -> Iterator[Finding]:
    """Every line of a log must still be there, in the log or in that day's part of an archive."""
    for path in review.having(Role.LOG, Role.ARCHIVE):
        old, new = review.before.text(path), review.after.text(path)
        if new.startswith(old.rstrip()):
            continue
        lost = _lines(old) - _lines(new)
        if day := log_day(path.rpartition("/")[2]):
            lost -= _lines(*(log.text for log in review.after.logs(day, day) if log.path != path))
        elif review.after.role(path) is Role.ARCHIVE:
            lost = Counter(line for line in lost if line not in _lines(new))
        else:
            continue
        if not lost:
            continue
        if review.after.read(path) is None:
            message = f"the log was deleted, and {counted(lost.total(), 'line')} are in no archive"
            yield Finding("log-deleted", "error", path, None, message, _restore(review, [path]))
        else:
            first = next(iter(lost))
            line = next(n for n, text in enumerate(old.split("\n"), 1) if text.strip() == first)
            message = f"logs only grow, but this one lost {counted(lost.total(), 'line')}, first {quoted(first)}"
            fix = f"put back what `git diff {review.base} -- {shlex.quote(path)}` shows as removed"
            yield Finding("log-rewritten", "error", path, line, message, fix)


def check_protected(review: Review) -> Iterator[Finding]:
    for delta in review.deltas:
        if delta.old and is_protected(delta.old) and not (delta.new and is_protected(delta.new)):
            if any(entry.id == delta.old.id for entry in review.after.document(delta.old.path).entries):
                continue
            message = f"the protected entry {quoted(delta.old.text)} was removed"
            fix = _restore(review, [delta.old.path])
            yield Finding("protected-removed", "error", delta.old.path, delta.old.line, message, fix)


def check_mass_loss(review: Review) -> Iterator[Finding]:
    """Rewordings, moves and evictions that were written down are not losses."""
    evictions = " ".join(" ".join(map(review.after.text, review.having(Role.EVICTIONS))).split())
    lost: dict[str, list[Entry]] = defaultdict(list)
    for delta in review.deltas:
        if delta.action is Action.REMOVED and " ".join(delta.entry.text.split()) not in evictions:
            lost[delta.entry.path].append(delta.entry)
    for path, entries in lost.items():
        kept = {entry.id for entry in review.after.document(path).entries}
        entries = [entry for entry in entries if entry.id not in kept]
        total = len(review.before.document(path).entries)
        if _is_mass_loss(review.after, len(entries), total):
            names = _first_few([quoted(entry.text, 40) for entry in entries])
            message = f"{len(entries)} of {total} entries were lost: {names}"
            yield Finding("mass-loss", "error", path, entries[0].line, message, _restore(review, [path]))
    yield from _check_folders(review)


def _check_folders(review: Review) -> Iterator[Finding]:
    roles = (Role.TOPIC, Role.RECALL, Role.SKILL)
    deleted = [path for path in review.having(*roles) if review.after.read(path) is None]
    if len(deleted) < review.after.settings.gate.mass_loss_minimum:
        return
    arrived = {review.after.read(path) for path in review.paths}
    emptied = {delta.entry.path for delta in review.deltas if delta.action is Action.REMOVED}
    for role in roles:
        gone = [p for p in deleted if review.after.role(p) is role and review.before.read(p) not in arrived]
        if role is Role.TOPIC:
            gone = [path for path in gone if path in emptied or not review.before.document(path).entries]
        folder = review.after.layout.folder_of(role) or ""
        total = len(review.before.paths(role))
        if _is_mass_loss(review.after, len(gone), total):
            message = f"{len(gone)} of {total} {role} files were deleted: {_first_few(gone)}"
            yield Finding("mass-loss", "error", folder.rstrip("/") or ".", None, message, _restore(review, gone))


def _is_mass_loss(snapshot: Snapshot, lost: int, total: int) -> bool:
    gate = snapshot.settings.gate
    return lost >= max(gate.mass_loss_minimum, 1) and lost * 100 > total * gate.mass_loss_percent


def _lines(*texts: str) -> Counter[str]:
    return Counter(filter(None, (line.strip() for text in texts for line in text.split("\n"))))


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _restore(review: Review, paths: Iterable[str]) -> str:
    return f"restore it with `git restore --source={review.base} -- {shlex.join(paths)}`"
