"""Rules against losing entries: a protected one stays, and no file or folder is gutted."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from memgit.formats.entries import is_protected
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import restore_remedy
from memgit.messages import first_few, quoted
from memgit.model import Entry, Finding
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets
from memgit.store.diff import DIFFED_ROLES, Action, entries_in
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.settings import GateSettings
from memgit.text.tokens import terms

_FOLDER_ROLES = (Role.TOPIC, Role.RECALL, Role.SKILL)
_PROTECTED_LABEL = lazy_pattern(r"\[(?:rule|meta)", re.IGNORECASE)
_HIDES_LINES = lazy_pattern(r"<!--|```|~~~|^(?:---|===)")
# A word that more entries of a file have tells none of them apart.
_MAX_ENTRIES_WITH_OWN_TERM = 2
_MIN_MERGED_SHARE = 2 / 3


def check_protected(changeset: Changeset) -> Iterator[Finding]:
    for entry in lost_protected(changeset):
        message = f"the protected entry {quoted(entry.text)} was removed"
        fix = restore_remedy(changeset, [entry.path])
        yield Finding("protected-removed", "error", entry.path, entry.line, message, fix, entries=(entry.id,))


def lost_protected(changeset: Changeset) -> Iterator[Entry]:
    """Yield the protected entries that are gone, or that have lost their protection."""
    if not any(_PROTECTED_LABEL.search(changeset.before.text(path)) for path in changeset.having(*DIFFED_ROLES)):
        return
    for delta in changeset.deltas:
        old, new = delta.old, delta.new
        if old is None or not is_protected(old) or (new and is_protected(new)):
            continue
        if changeset.waivers.covers_entry("protected-removed", old.path, old.id):
            continue
        has_copy = any(entry.id == old.id for entry in changeset.after.any_document(old.path).entries)
        if not has_copy and not find_secrets(old.raw) and not changeset.converts(old.path):
            yield old


def check_mass_loss(changeset: Changeset) -> Iterator[Finding]:
    # What a run added or was allowed to remove before it began to lose entries must not change the share.
    losing = replace(changeset, before=changeset.before_losses) if changeset.before_losses else changeset
    if _could_lose_many_entries(losing):
        yield from _check_entries(losing)
    yield from _check_folders(changeset)


def lost_entries(changeset: Changeset) -> dict[str, list[Entry]]:
    """Map files to the entries that they lost. A rewording, a move or a waived removal is no loss."""
    removed: dict[str, list[Entry]] = defaultdict(list)
    written_down = _eviction_log(changeset)
    for delta in changeset.deltas:
        entry = delta.entry
        if delta.action is not Action.REMOVED or _is_waived(changeset, entry):
            continue
        if _squeezed(entry.text) not in written_down:
            removed[entry.path].append(entry)
    lost = {}
    for path, entries in removed.items():
        if changeset.converts(path) or changeset.after.is_generated(path):
            continue
        # Of two copies, one may go.
        kept = {entry.id for entry in changeset.after.any_document(path).entries}
        lost[path] = [entry for entry in entries if entry.id not in kept]
    return lost


def lost_paths(changeset: Changeset, finding: Finding) -> list[str]:
    """Return the files that a loss is about, where its finding may name only their folder."""
    if finding.path and changeset.after.role(finding.path):
        return [finding.path]
    paths = []
    for role, deleted in _lost_files(changeset).items():
        if _folder(changeset, role) == finding.path:
            paths += deleted
    return paths


def name_entries(entries: Sequence[Entry]) -> str:
    """Quote the first few."""
    return first_few([quoted(entry.text, 40) for entry in entries])


def has_excused_losses(changeset: Changeset, paths: Collection[str]) -> bool:
    """Whether these files lack an entry that is not held against the change, and so must not be put back."""
    diffed = [path for path in paths if changeset.before.role(path) in DIFFED_ROLES]
    if not any(_is_waived(changeset, entry) for entry in entries_in(changeset.before, diffed)):
        return False
    removed = [delta.entry for delta in changeset.deltas if delta.action is Action.REMOVED]
    return any(entry.path in paths and _is_waived(changeset, entry) for entry in removed)


def _check_entries(changeset: Changeset) -> Iterator[Finding]:
    settings = changeset.after.settings.gate
    for path, lost in lost_entries(changeset).items():
        total = len(changeset.before.any_document(path).entries)
        if changeset.after.is_instructions(path) or not is_mass_loss(settings, len(lost), total):
            continue
        if is_mass_loss(settings, len(lost) - _count_merged(changeset, path, lost), total):
            message = f"{len(lost)} of {total} entries were lost: {name_entries(lost)}"
            ids = tuple(entry.id for entry in lost)
            fix = restore_remedy(changeset, [path])
            yield Finding("mass-loss", "error", path, lost[0].line, message, fix, entries=ids, key=ids)


def _count_merged(changeset: Changeset, path: str, lost: Sequence[Entry]) -> int:
    """Count the lost entries whose own words live on in one that the change wrote, as after a consolidation."""
    entries_with: Counter[str] = Counter()
    for entry in changeset.before.any_document(path).entries:
        entries_with.update(terms(entry.text))
    written_with: dict[str, list[int]] = defaultdict(list)
    for number, delta in enumerate(changeset.deltas):
        if delta.action in (Action.ADDED, Action.EDITED):
            for term in terms(delta.entry.text):
                written_with[term].append(number)
    merged = 0
    for entry in lost:
        own_terms = [term for term in terms(entry.text) if entries_with[term] <= _MAX_ENTRIES_WITH_OWN_TERM]
        shared = Counter(number for term in own_terms for number in written_with[term])
        if shared and max(shared.values()) >= len(own_terms) * _MIN_MERGED_SHARE:
            merged += 1
    return merged


def _check_folders(changeset: Changeset) -> Iterator[Finding]:
    for role, deleted in _lost_files(changeset).items():
        total = len(changeset.before.paths(role))
        if is_mass_loss(changeset.after.settings.gate, len(deleted), total):
            message = f"{len(deleted)} of {total} {role} files were deleted: {first_few(deleted)}"
            fix = restore_remedy(changeset, deleted)
            yield Finding("mass-loss", "error", _folder(changeset, role), None, message, fix, key=tuple(deleted))


def _lost_files(changeset: Changeset) -> dict[Role, list[str]]:
    """Return the deleted files that went nowhere else, if there are enough to matter."""
    deleted = []
    for path in changeset.having(*_FOLDER_ROLES):
        is_excused = changeset.after.is_generated(path) or changeset.waivers.covers_file("mass-loss", path)
        if changeset.after.read(path) is None and not is_excused:
            deleted.append(path)
    if len(deleted) < changeset.after.settings.gate.mass_loss_minimum:
        return {}

    written = {changeset.after.read(path) for path in changeset.paths}
    entries_lost = lost_entries(changeset)
    lost: dict[Role, list[str]] = defaultdict(list)
    for path in deleted:
        role, content = changeset.after.role(path), changeset.before.read(path)
        is_renamed = content in written
        is_split_up = role is Role.TOPIC and changeset.before.any_document(path).entries and not entries_lost.get(path)
        if role and content is not None and not is_renamed and not is_split_up:
            lost[role].append(path)
    return lost


def _could_lose_many_entries(changeset: Changeset) -> bool:
    """Spare most commits the parse: an entry goes only with one of its lines, or behind new markup."""
    for path in changeset.having(*ENTRY_ROLES, Role.OBSERVATIONS):
        old = Counter(changeset.before.text(path).split("\n"))
        new = Counter(changeset.after.text(path).split("\n"))
        gone, added = old - new, new - old
        if gone.total() >= changeset.after.settings.gate.mass_loss_minimum:
            return True
        if any(_HIDES_LINES.search(line) for line in (*gone, *added)):
            return True
    return False


def is_mass_loss(settings: GateSettings, lost: int, total: int) -> bool:
    is_many = lost >= max(settings.mass_loss_minimum, 1)
    return is_many and lost * 100 > total * settings.mass_loss_percent


def _is_waived(changeset: Changeset, entry: Entry) -> bool:
    return changeset.waivers.covers_entry("mass-loss", entry.path, entry.id)


def _eviction_log(changeset: Changeset) -> str:
    """Return the text in which this change may have written down what it removed."""
    if not changeset.waivers.trusts_eviction_log:
        return ""
    return _squeezed(" ".join(changeset.after.text(path) for path in changeset.having(Role.EVICTIONS)))


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _folder(changeset: Changeset, role: Role) -> str:
    return (changeset.after.layout.folder_of(role) or "").rstrip("/") or "."
