"""`check --restore` and `--accept`: taking back what broke a rule, or recording that it was meant."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from memgit.engine.plan import Plan
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.placement import add_raws
from memgit.formats.text import decode
from memgit.gate.open_violations import ACCEPTED
from memgit.gate.registry import LOSS_CODES
from memgit.gate.restoring import has_new_text
from memgit.gate.review import Review, Violation
from memgit.gate.rules import losses
from memgit.gate.rules.append_only import lost_lines
from memgit.gate.rules.placeholders import without_placeholders
from memgit.merge.logs import restore_log
from memgit.messages import counted
from memgit.model import Entry, Finding
from memgit.secrets import HIDDEN, find_secrets, hide_secrets
from memgit.store.layouts import ENTRY_ROLES, TIDY_ROLES, Role
from memgit.store.snapshot import Snapshot, Writes, saved, saved_state


def plan_restore(plan: Plan, violations: Iterable[Violation]) -> None:
    """Put back what was lost, and keep what was written since."""
    for violation in violations:
        if violation.finding.code not in LOSS_CODES:
            continue
        for path in losses.lost_paths(violation.review, violation.finding):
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
        plan.report("not-fixed", "this file is held back, so it was not restored", path=path)
        return
    # Compare with the store as it is, since a part of the loss may be back already.
    review = replace(violation.review, after=plan.snapshot)
    if plan.snapshot.role(path) in ENTRY_ROLES:
        review = replace(review, after=without_placeholders(review, path))
    writes = _without_secrets(plan, _restore_file(review, violation.finding, path))
    plan.add(
        "restore",
        f"restore what {path} lost",
        writes,
        entries=_returning_ids(plan.snapshot, writes, path),
        waives_files=["read-only", "over-budget", "source-missing"],
    )


def _restore_file(review: Review, finding: Finding, path: str) -> Writes:
    before, now = review.before, review.after
    role = now.role(path)
    if role in (Role.LOG, Role.ARCHIVE) and not lost_lines(review, path):
        return {}
    if role is Role.READ_ONLY or now.read(path) is None:
        return {path: before.read(path)}
    if role is Role.ARCHIVE:
        return {path: archive_logs(path, now.read(path), split_archive(path, before.text(path)))}
    if role is Role.LOG:
        return {path: restore_log(path, before.read(path), now.read(path))}
    if finding.code == "protected-removed":
        return _restore_entries(review, path, losses.lost_protected(review))
    if has_new_text(before, now, [path]) or losses.has_excused_losses(review, [path]):
        return _restore_entries(review, path, losses.lost_entries(review).get(path, []))
    return {path: before.read(path)}


def _restore_entries(review: Review, path: str, lost: Iterable[Entry]) -> Writes:
    """Add this file's lost entries to their sections and tables, in their old order."""
    old_headers = review.before.document(path).headers
    entries = sorted((entry for entry in lost if entry.path == path), key=lambda entry: entry.line)
    runs = groupby(entries, lambda entry: (entry.section, entry.kind, old_headers.get(entry.line)))
    document = review.after.document(path)
    for (section, kind, header), run in runs:
        document = add_raws(document, [entry.raw for entry in run], kind, section=section, header=header)
    return saved(document)


def _returning_ids(snapshot: Snapshot, writes: Writes, path: str) -> list[str]:
    if snapshot.role(path) not in TIDY_ROLES:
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
