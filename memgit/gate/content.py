"""Rules about what is written: where, with which sources, and how much of it."""

import shlex
from collections.abc import Iterator

from memgit.formats.entries import is_protected
from memgit.formats.refs import parse_ref
from memgit.gate.leaks import is_redaction
from memgit.gate.remedies import restore_from
from memgit.gate.review import Review
from memgit.messages import counted, quoted
from memgit.model import Entry, Finding
from memgit.store.budgets import Budget, cost_of, measure_budgets
from memgit.store.layouts import Force, Role, Unit
from memgit.store.snapshot import Snapshot


def check_paths(review: Review) -> Iterator[Finding]:
    layout = review.after.layout.name
    for path in review.paths:
        role = review.after.role(path)
        if role is None:
            message = f"this is not a memory file in the {layout} layout"
            yield Finding("outside-layout", "error", path, None, message, "`memgit status` lists the memory files")
        elif role is Role.READ_ONLY and _is_edited(review, path):
            message = f"this file is read-only in the {layout} layout"
            fix = f"put the change in another memory file, and {restore_from(review.base, [path])}"
            yield Finding("read-only", "error", path, None, message, fix)


def _is_edited(review: Review, path: str) -> bool:
    """A checkout may change line endings, and a secret may be taken out of any file."""
    old, new = review.before.text(path), review.after.text(path)
    return review.before.read(path) is not None and old != new and not is_redaction(old, new)


def check_sources(review: Review) -> Iterator[Finding]:
    """A tag that only moved with its entry is not new."""
    known = {source for delta in review.deltas if delta.old for source in delta.old.sources}
    for entry in (delta.new for delta in review.deltas if delta.new):
        for source in entry.sources:
            ref = parse_ref(source)
            if ref and source not in known and review.resolves(review.after, ref) is False:
                yield describe_missing(entry, source)


def describe_missing(entry: Entry, source: str) -> Finding:
    fix = f"correct the tag; `memgit source {shlex.quote(source)}` suggests the nearest sections"
    return Finding("source-missing", "error", entry.path, entry.line, f"the source {source} does not resolve", fix)


def check_budgets(review: Review) -> Iterator[Finding]:
    for path in review.having(Role.HOT):
        for old, new in zip(measure_budgets(review.before, path), measure_budgets(review.after, path), strict=True):
            if new.excess > old.excess and new.force is not Force.ADVICE:
                # A file already past a limit that we only assume shows that the real one is higher.
                is_refused = new.force is Force.REFUSES and not (new.is_assumed and old.excess)
                yield describe_excess(review.after, new, "error" if is_refused else "warning", review.before)


def describe_excess(snapshot: Snapshot, budget: Budget, level: str, before: Snapshot | None = None) -> Finding:
    """Say how far over a budget is, and what to do. Entries that `before` lacks are not offered for removal."""
    entries = snapshot.document(budget.path).entries
    message, line = f"over budget: {budget} ({budget.origin})", None
    has_topics = snapshot.layout.first(Role.TOPIC) is not None
    fix = "`memgit flush` moves detail to topic files" if has_topics else "`memgit reflect run` has an agent trim it"
    if budget.unit == Unit.LINE_LENGTH:
        lines = snapshot.text(budget.path).split("\n")
        line = next((n for n, text in enumerate(lines, 1) if len(text) > budget.limit), None)
    elif budget.not_loaded:
        cut = entries[-len(budget.not_loaded) :]
        names = ", ".join(f"{entry.id} {quoted(entry.text, 40)}" for entry in cut[:20])
        message += f"; {counted(len(cut), 'entry')} will not load: {names}{', ...' * (len(cut) > 20)}"
        line = cut[0].line
    elif budget.force is Force.REFUSES:
        standing = (before or snapshot).document(budget.path).entries
        spare = sorted((e for e in standing if not is_protected(e)), key=lambda e: -len(e.raw))[:3]
        offers = ", ".join(f"{e.id} {quoted(e.text, 30)} ({cost_of(e, budget.unit)})" for e in spare)
        message += f"; free {budget.excess:,} {budget.unit}"
        fix = f"shorten or forget an entry; the longest are {offers}" if spare else "shorten the text"
    return Finding("over-budget", level, budget.path, line, message, fix)
