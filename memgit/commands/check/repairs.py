"""`check --restore` and `--accept`: taking back what broke a rule, or recording that it was meant."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from memgit.engine.plan import Plan
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.placement import add_raws
from memgit.formats.text import append_text, count_lines, decode, plain_text
from memgit.gate.open_violations import ACCEPTED
from memgit.gate.registry import LOSS_CODES
from memgit.gate.restoring import has_new_text
from memgit.gate.review import Review, Violation
from memgit.gate.rules import losses
from memgit.gate.rules.append_only import cut_sections, lost_lines
from memgit.messages import counted
from memgit.model import Finding
from memgit.secrets import HIDDEN, find_secrets, hide_secrets
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.snapshot import Writes, saved, saved_state


def plan_restore(plan: Plan, violations: Iterable[Violation]) -> None:
    """Put back what was lost, and keep what was written since."""
    for violation in (violation for violation in violations if violation.finding.code in LOSS_CODES):
        for path in losses.lost_paths(violation.review, violation.finding):
            if path in plan.held:
                plan.report("not-fixed", "this file is held back, so it was not restored", path=path)
                continue
            review = replace(violation.review, after=plan.snapshot)
            writes = _without_secrets(plan, _restored(review, violation.finding, path))
            had = {entry.id for entry in plan.snapshot.document(path).entries}
            has_entries = plan.snapshot.role(path) in TIDY_ROLES
            now = plan.snapshot.with_files(writes).document(path).entries if has_entries else ()
            plan.add(
                "restore",
                f"restore what {path} lost",
                writes,
                entries=[entry.id for entry in now if entry.id not in had],
                waives_files=["read-only", "over-budget", "source-missing"],
            )


def plan_acceptance(plan: Plan, labels: Mapping[str, Collection[str]]) -> None:
    """Record violations, as `code:path` by the run or commit that made them, so that they fail no more."""
    state = plan.snapshot.state(ACCEPTED)
    for key, fresh in labels.items():
        state[key] = sorted({*fresh, *map(str, state[key] if isinstance(state.get(key), list) else ())})
    if labels:
        subject = f"accept {counted(sum(map(len, labels.values())), 'violation')}"
        plan.add("accept", subject, saved_state(ACCEPTED, state))


def _restored(review: Review, finding: Finding, path: str) -> Writes:
    before, now = review.before, review.after
    role = now.role(path)
    if role in (Role.LOG, Role.ARCHIVE) and not lost_lines(review, path):
        return {}
    if role is Role.READ_ONLY or now.read(path) is None:
        return {path: before.read(path)}
    if role is Role.ARCHIVE:
        return {path: archive_logs(path, now.read(path), split_archive(path, before.text(path)))}
    if role is Role.LOG:
        return {path: _with_later_text(before.read(path), now.text(path), path)}
    if finding.code == "mass-loss" and not has_new_text(before, now, [path]):
        return {path: before.read(path)}
    lost = losses.lost_entries(review).get(path, []) if finding.code == "mass-loss" else losses.lost_protected(review)
    document, headers = now.document(path), before.document(path).headers
    entries = sorted((e for e in lost if e.path == path), key=lambda e: e.line)
    for (section, kind, header), run in groupby(entries, lambda e: (e.section, e.kind, headers.get(e.line))):
        document = add_raws(document, [entry.raw for entry in run], kind, section=section, header=header)
    return saved(document)


def _without_secrets(plan: Plan, writes: Writes) -> Writes:
    """The change that lost the text may have been made to take a secret out of it."""
    cleaned = dict(writes)
    for path, data in writes.items():
        text, encoding = decode(data or b"")
        standing = (secret.fingerprint for secret in find_secrets(plan.snapshot.text(path)))
        if (hidden := hide_secrets(text, {*plan.snapshot.allowed_secrets(), *standing})) != text:
            cleaned[path] = encoding.encode(hidden, path)
            message = f"the restored text has {HIDDEN} in place of what looks like a secret"
            plan.report("not-fixed", message, path=path, fix="revoke it, since history still has it")
    return cleaned


def _with_later_text(old: bytes | None, new: str, path: str) -> bytes:
    """Return the old log whole, then each section of the new one that says something more."""
    known = count_lines(plain_text(old))
    later = "\n\n".join(section for section in cut_sections(new) if count_lines(section) - known)
    return append_text(old, later + "\n", path, gap=True) if later else old or b""
