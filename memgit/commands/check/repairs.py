"""`check --restore` and `--accept`: taking back what broke a rule, or recording that it was meant."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memgit.engine.plan import Plan
from memgit.errors import NotFoundError
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.document import Document
from memgit.formats.text import decode
from memgit.gate.changeset import Changeset, Violation
from memgit.gate.open_violations import ACCEPTED
from memgit.gate.registry import LOSS_CODES
from memgit.gate.restoring import has_new_text
from memgit.gate.rules import losses
from memgit.gate.rules.append_only import lost_lines
from memgit.gate.rules.placeholders import without_placeholders
from memgit.merge.logs import restore_log
from memgit.merge.restoring import Restoration
from memgit.messages import counted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.secrets import HIDDEN, find_secrets, hide_secrets
from memgit.store.layouts import LISTED_ROLES, Role
from memgit.store.retractions import new_retractions
from memgit.store.selection import find_path
from memgit.store.snapshot import Snapshot, Writes, saved, saved_state
from memgit.text.rewordings import is_clear_rewording


def plan_restore(plan: Plan, violations: Iterable[Violation], file: str | None) -> None:
    """Put back what was lost, in `file` alone if one is given, and keep what was written since."""
    named = None if file is None else find_path(plan.snapshot, file) or file.removeprefix("./")
    if named is not None:
        if plan.snapshot.rule(named) is None:
            raise NotFoundError("no-file", f"{file} is not a memory file", "give the path that `memgit check` shows")
        plan.named.add(named)
    for violation in violations:
        if violation.finding.code not in LOSS_CODES:
            continue
        for path in losses.lost_paths(violation.changeset, violation.finding):
            if path == named or (named is None and not plan.snapshot.is_instructions(path)):
                _plan_file(plan, violation, path)


def plan_acceptance(plan: Plan, acceptances: Sequence[tuple[str, Sequence[str]]]) -> None:
    """Record violations, each as its `code:path` under each of its keys, so that they are reported no more."""
    state = plan.snapshot.state(ACCEPTED)
    if not acceptances:
        return
    for label, keys in acceptances:
        for key in keys:
            earlier = state.get(key)
            labels = map(str, earlier) if isinstance(earlier, list) else ()
            state[key] = sorted({label, *labels})
    count = len({(label, keys[0]) for label, keys in acceptances})
    plan.add("accept", f"accept {counted(count, 'violation')}", saved_state(ACCEPTED, state))


def _plan_file(plan: Plan, violation: Violation, path: str) -> None:
    if path in plan.held:
        message = "this file has edits that cannot be committed, so it was not restored"
        plan.report("not-fixed", message, path=path, fix=Remedy(Command("memgit", "status"), " says why"))
        return
    # Compare with the store as it is, since a part of the loss may be back already.
    changeset = replace(violation.changeset, after=plan.snapshot)
    if plan.snapshot.role(path) in LISTED_ROLES:
        changeset = replace(changeset, after=without_placeholders(changeset, path))
    writes = _without_secrets(plan, _restore_file(changeset, violation, path))
    plan.add(
        "restore",
        f"restore what {path} lost",
        writes,
        entries=_returning_ids(plan.snapshot, writes, path),
        waives_files=["read-only", "over-budget", "source-missing"],
    )


def _restore_file(changeset: Changeset, violation: Violation, path: str) -> Writes:
    before, now = changeset.before, changeset.after
    role = now.role(path)
    if role in (Role.LOG, Role.ARCHIVE) and not lost_lines(changeset, path):
        return {}
    if role is Role.READ_ONLY or now.read(path) is None:
        return {path: before.read(path)}
    if role is Role.ARCHIVE:
        return {path: archive_logs(path, now.read(path), split_archive(path, before.text(path)))}
    if role is Role.LOG:
        return {path: restore_log(path, before.read(path), now.read(path))}
    if violation.finding.code == "protected-removed":
        return _restore_entries(changeset, path, losses.lost_protected(changeset))
    if has_new_text(before, now, [path]) or losses.has_excused_losses(changeset, [path]):
        return _restore_entries(changeset, path, _lost_entries(changeset, violation, path), violation.changeset.after)
    return {path: before.read(path)}


def _lost_entries(changeset: Changeset, violation: Violation, path: str) -> list[Entry]:
    """Return what the file lost. An entry that only looks like a lost one does not stand for it."""
    lost = losses.lost_entries(changeset).get(path, [])
    wrecked = violation.changeset
    # Beside a placeholder, the change that wrote it may have reworded entries in the ordinary way.
    is_wiped = violation.finding.code == "mass-loss"
    gone = {delta.old for delta in wrecked.deltas if delta.new is None or (is_wiped and delta.is_guess)}
    for delta in changeset.deltas:
        old, new = delta.old, delta.new
        if not (old and new and delta.is_guess and old in gone) or is_clear_rewording(old.text, new.text):
            continue
        if not changeset.waivers.covers_entry("mass-loss", old.path, old.id):
            lost.append(old)
    retracted = {retraction.id for retraction in new_retractions(changeset.before, changeset.after)}
    return [entry for entry in lost if entry.id not in retracted]


def _restore_entries(changeset: Changeset, path: str, lost: Iterable[Entry], wrecked: Snapshot | None = None) -> Writes:
    """Put this file's lost entries back. Given the store as a wreck left it, its headings and order come back too."""
    before = changeset.before.document(path)
    after = _without_new_remarks(wrecked.document(path), before) if wrecked else before
    restoration = Restoration(changeset.after.document(path), before, after)
    for entry in lost:
        if entry.path == path:
            restoration.put_back(entry)
    return saved(restoration.write(is_whole=wrecked is not None))


def _without_new_remarks(wrecked: Document, before: Document) -> Document:
    """Leave the comments and front matter that a wreck wrote out of it, so that they are not taken back with it."""
    old_blocks = {block.raw for block in before.blocks}
    has_front_matter = any(block.kind is Kind.FRONT_MATTER for block in before.blocks)
    kinds = (Kind.OTHER,) if has_front_matter else (Kind.OTHER, Kind.FRONT_MATTER)
    new = [index for index, block in enumerate(wrecked.blocks) if block.kind in kinds and block.raw not in old_blocks]
    return wrecked.restructured(dict.fromkeys(new)) if new and wrecked.dialect.is_markdown else wrecked


def _returning_ids(snapshot: Snapshot, writes: Writes, path: str) -> list[str]:
    if snapshot.role(path) not in (*LISTED_ROLES, Role.INDEX):
        return []
    present = {entry.id for entry in snapshot.document(path).entries}
    restored = snapshot.with_files(writes).document(path)
    return [entry.id for entry in restored.entries if entry.id not in present]


def _without_secrets(plan: Plan, writes: Writes) -> Writes:
    """The change that lost the text may have been made to take a secret out of it."""
    cleaned = dict(writes)
    for path, data in writes.items():
        text, encoding = decode(data or b"")
        still_in_file = {secret.fingerprint for secret in find_secrets(plan.snapshot.text(path))}
        hidden = hide_secrets(text, plan.snapshot.allowed_secrets() | still_in_file)
        if hidden != text:
            cleaned[path] = encoding.encode(hidden, path)
            message = f"the restored text has {HIDDEN} in place of what looks like a secret"
            plan.report("not-fixed", message, path=path, fix="revoke it, since history still has it")
    return cleaned
