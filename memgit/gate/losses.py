"""Rules against losing things: logs only grow, and no file or folder is gutted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memgit.formats.entries import is_protected
from memgit.gate.append_only import lost_lines
from memgit.gate.remedies import needs_merging, restore_by_merging, restore_from
from memgit.gate.review import Review
from memgit.messages import counted, quoted
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets
from memgit.store.diff import DIFFED_ROLES, Action
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

LOSS_CODES = ("log-deleted", "log-rewritten", "mass-loss", "protected-removed", "read-only")
_FOLDER_ROLES = (Role.TOPIC, Role.RECALL, Role.SKILL)
_PROTECTED_LABEL = lazy_pattern(r"\[(?:rule|meta)", re.IGNORECASE)
_HIDES_LINES = lazy_pattern(r"<!--|```|~~~|^(?:---|===)")


def check_logs(review: Review) -> Iterator[Finding]:
    """Every line of a log must still be there, in the log or in that day's part of an archive."""
    for path in review.having(Role.LOG, Role.ARCHIVE):
        lost = lost_lines(review, path)
        if not lost:
            continue
        if review.after.read(path) is None:
            message = f"the log was deleted, and no archive has its {counted(lost.total(), 'line')}"
            yield Finding("log-deleted", "error", path, None, message, _restore(review, [path]))
        else:
            first = next(iter(lost))
            line = next(n for n, text in enumerate(review.before.text(path).split("\n"), 1) if text.strip() == first)
            message = f"logs only grow, but this one lost {counted(lost.total(), 'line')}, first {quoted(first)}"
            yield Finding("log-rewritten", "error", path, line, message, _restore(review, [path]))


def check_protected(review: Review) -> Iterator[Finding]:
    for entry in lost_protected(review):
        message = f"the protected entry {quoted(entry.text)} was removed"
        yield Finding("protected-removed", "error", entry.path, entry.line, message, _restore(review, [entry.path]))


def lost_protected(review: Review) -> Iterator[Entry]:
    if not any(_PROTECTED_LABEL.search(review.before.text(path)) for path in review.having(*DIFFED_ROLES)):
        return
    for delta in review.deltas:
        old = delta.old
        if old and is_protected(old) and not (delta.new and is_protected(delta.new)) and old.id not in review.declared:
            is_kept = any(entry.id == old.id for entry in review.after.document(old.path).entries)
            if not is_kept and not find_secrets(old.raw):
                yield old


def check_mass_loss(review: Review) -> Iterator[Finding]:
    if _could_be_mass_loss(review):
        for path, entries in lost_entries(review).items():
            total = len(review.before.document(path).entries)
            if _is_mass_loss(review.after, len(entries), total):
                names = _first_few([quoted(entry.text, 40) for entry in entries])
                message = f"{len(entries)} of {total} entries were lost: {names}"
                yield Finding("mass-loss", "error", path, entries[0].line, message, _restore(review, [path]))
    for role, gone in lost_files(review).items():
        total = len(review.before.paths(role))
        if _is_mass_loss(review.after, len(gone), total):
            message = f"{len(gone)} of {total} {role} files were deleted: {_first_few(gone)}"
            yield Finding("mass-loss", "error", _folder(review, role), None, message, _restore(review, gone))


def lost_entries(review: Review) -> dict[str, list[Entry]]:
    """Rewordings, moves, and removals that were written down are not losses."""
    evictions = " ".join(" ".join(map(review.after.text, review.having(Role.EVICTIONS))).split())
    lost: dict[str, list[Entry]] = defaultdict(list)
    for delta in review.deltas:
        entry = delta.entry
        is_lost = delta.action is Action.REMOVED and entry.id not in review.declared
        if is_lost and " ".join(entry.text.split()) not in evictions:
            lost[entry.path].append(entry)
    for path, entries in lost.items():
        kept = {entry.id for entry in review.after.document(path).entries}
        entries[:] = [entry for entry in entries if entry.id not in kept]
    return lost


def lost_files(review: Review) -> dict[Role, list[str]]:
    """Return the deleted files that went nowhere else, if there are enough to matter."""
    deleted = [path for path in review.having(*_FOLDER_ROLES) if review.after.read(path) is None]
    if len(deleted) < review.after.settings.gate.mass_loss_minimum:
        return {}
    arrived = {None, *map(review.after.read, review.paths)}
    emptied = {path for path, entries in lost_entries(review).items() if entries}
    lost: dict[Role, list[str]] = defaultdict(list)
    for path in deleted:
        role = review.after.role(path)
        is_moved = role is Role.TOPIC and path not in emptied and review.before.document(path).entries
        if role and not is_moved and review.before.read(path) not in arrived:
            lost[role].append(path)
    return lost


def lost_paths(review: Review, finding: Finding) -> list[str]:
    """Return the files that a loss is about, where its finding may name only their folder."""
    if finding.path and review.after.role(finding.path):
        return [finding.path]
    return [path for role, gone in lost_files(review).items() if _folder(review, role) == finding.path for path in gone]


def _could_be_mass_loss(review: Review) -> bool:
    """Spare most commits the parse: an entry goes only with one of its lines, or behind new markup."""
    for path in review.having(*DIFFED_ROLES):
        old, new = (Counter(side.text(path).split("\n")) for side in (review.before, review.after))
        gone = old - new
        if gone.total() >= review.after.settings.gate.mass_loss_minimum:
            return True
        if any(_HIDES_LINES.search(line) for line in (*gone, *(new - old))):
            return True
    return False


def _is_mass_loss(snapshot: Snapshot, lost: int, total: int) -> bool:
    gate = snapshot.settings.gate
    return lost >= max(gate.mass_loss_minimum, 1) and lost * 100 > total * gate.mass_loss_percent


def _folder(review: Review, role: Role) -> str:
    return (review.after.layout.folder_of(role) or "").rstrip("/") or "."


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _restore(review: Review, paths: Sequence[str]) -> str:
    is_mixed = needs_merging(review.before, review.after, paths)
    return restore_by_merging() if is_mixed else restore_from(review.base, paths)
