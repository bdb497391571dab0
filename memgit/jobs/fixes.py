"""`check --fix`, `--restore` and `--accept`: the repairs that need no judgement."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from urllib.parse import quote

from memgit.budgets import measure_budgets
from memgit.errors import RefusedError
from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.blocks import Block
from memgit.formats.document import Document, parse_document
from memgit.formats.entries import format_entry, marker_of, read_stamp
from memgit.formats.placement import add_entry, add_raws
from memgit.formats.text import append_text, decode, plain_text
from memgit.gate import losses
from memgit.gate.clutter import TIDY_ROLES, orphan_topics, repeated_entries, repeated_headings
from memgit.gate.damage import marker_lines
from memgit.gate.growth import cut_sections, lost_lines
from memgit.gate.remedies import has_new_text
from memgit.gate.review import Review, count_lines
from memgit.gate.standing import ACCEPTED, Breach
from memgit.jobs.topics import register_topics
from memgit.layouts import Role
from memgit.model import Entry, Finding, Kind, counted
from memgit.plan import Plan, Writes, saved, saved_state
from memgit.secrets import HIDDEN, find_secrets, hide_secrets


def plan_fixes(plan: Plan, off: Collection[str]) -> None:
    """Join repeated sections, drop repeated entries and list orphan topics. No distinct entry is lost."""
    for path in plan.snapshot.paths(*TIDY_ROLES):
        # Both sides of a conflict look like repeats, and only a person can choose between them.
        if path not in plan.held and not marker_lines(plan.snapshot.text(path)):
            if "duplicate-heading" not in off:
                _attempt(plan, path, _join_sections)
            if "duplicate-entry" not in off:
                _attempt(plan, path, _drop_repeats)
    index = plan.snapshot.path_of(Role.INDEX) or plan.snapshot.path_of(Role.HOT)
    if "orphan-topic" not in off and index and index not in plan.held:
        _attempt(plan, index, _list_orphans)


def plan_restore(plan: Plan, breaches: Iterable[Breach]) -> None:
    """Put back what was lost, and keep what was written since."""
    for breach in (breach for breach in breaches if breach.finding.code in losses.LOSS_CODES):
        for path in losses.lost_paths(breach.review, breach.finding):
            if path in plan.held:
                plan.report("not-fixed", "this file is held back, so it was not restored", path=path)
                continue
            review = replace(breach.review, after=plan.snapshot)
            writes = _without_secrets(plan, _restored(review, breach.finding, path))
            had = {entry.id for entry in plan.snapshot.document(path).entries}
            now = (
                plan.snapshot.with_files(writes).document(path).entries if review.after.role(path) in TIDY_ROLES else ()
            )
            plan.add(
                "restore",
                f"restore what {path} lost",
                writes,
                entries=[entry.id for entry in now if entry.id not in had],
                waives=["read-only", "over-budget", "source-missing"],
            )


def plan_acceptance(plan: Plan, labels: Mapping[str, Collection[str]]) -> None:
    """Record violations, as `code:path` by the run or commit that made them, so that they fail no more."""
    state = plan.snapshot.state(ACCEPTED)
    for key, fresh in labels.items():
        state[key] = sorted({*fresh, *map(str, state[key] if isinstance(state.get(key), list) else ())})
    if labels:
        subject = f"accept {counted(sum(map(len, labels.values())), 'violation')}"
        plan.add("accept", subject, saved_state(ACCEPTED, state))


def _attempt(plan: Plan, path: str, repair: Callable[[Plan, str], None]) -> None:
    try:
        repair(plan, path)
    except RefusedError as error:
        plan.report("not-fixed", error.message.removesuffix("; nothing changed"), path=path, fix="mend it by hand")


def _join_sections(plan: Plan, path: str) -> None:
    document = original = plan.snapshot.document(path)
    while pair := next(repeated_headings(document), None):
        document = _joined(document, *pair)
    if sorted(entry.id for entry in document.entries) != sorted(entry.id for entry in original.entries):
        raise RefusedError("not-one-entry", "joining the repeated sections would run their entries together")
    plan.add("move", f"join repeated sections of {path}", saved(document), waives=["over-budget"])


def _joined(document: Document, first: Block, second: Block) -> Document:
    """Move the second section's own lines above the first one's subsections, and its subsections below them."""
    blocks = document.blocks

    def parts(heading: Block) -> tuple[int, int, int]:
        start = blocks.index(heading)
        later = [n for n in range(start + 1, len(blocks)) if blocks[n].kind is Kind.HEADING]
        return (
            start,
            min(later, default=len(blocks)),
            next((n for n in later if blocks[n].level <= heading.level), len(blocks)),
        )

    (_, own_end, end), (start, moved_own_end, moved_end) = parts(first), parts(second)
    pieces = [
        _trimmed(blocks[:own_end]),
        _trimmed(blocks[start + 1 : moved_own_end]),
        _trimmed(blocks[own_end:end]),
        _trimmed(blocks[moved_own_end:moved_end]),
        _trimmed(blocks[end:start]),
        _trimmed(blocks[moved_end:]),
    ]
    head, body = pieces[:2]
    tables = [block.raw.partition("\n")[0] for block in head if block.kind is Kind.TABLE_HEADER]
    if body and head[-1].kind in (Kind.ROW, Kind.TABLE_HEADER) and tables[-1:] == [body[0].raw.partition("\n")[0]]:
        pieces[:2] = [[*head, *body[1:]]]
    elif body and head[-1].kind is body[0].kind is Kind.BULLET:
        pieces[:2] = [[*head, *body]]
    newline = document.encoding.newline
    texts = ("".join(b.source if b.source.endswith("\n") else b.source + newline for b in piece) for piece in pieces)
    text = newline.join(filter(None, texts))
    return parse_document(document.path, document.encoding.encode(text, document.path), document.dialect)


def _trimmed(blocks: Iterable[Block]) -> list[Block]:
    kept = list(blocks)
    filled = [n for n, block in enumerate(kept) if block.kind is not Kind.BLANK]
    return kept[filled[0] : filled[-1] + 1] if filled else []


def _drop_repeats(plan: Plan, path: str) -> None:
    """Of two `§` entries that differ only in date, the earlier date stays.

    The same words under another heading may be about something else, so they stay too.
    """
    document = plan.snapshot.document(path)
    copies: dict[Entry, list[Entry]] = {}
    for first, entry in repeated_entries(document, across_sections=False):
        copies.setdefault(first, [first]).append(entry)
    edits: dict[Entry, str | None] = {}
    for first, group in copies.items():
        edits.update(dict.fromkeys(group[1:]))
        sources = list(dict.fromkeys(source for entry in group for source in entry.sources))
        if first.kind is Kind.DELIMITED:
            edits[first] = min(group, key=lambda entry: read_stamp(entry.text).day or plan.today).raw
        elif len(sources) > len(first.sources):
            edits[first] = format_entry(first.text, first.kind, sources, marker_of(first.raw))
    if edits:
        dropped = sum(len(group) - 1 for group in copies.values())
        subject = f"drop {counted(dropped, 'repeated entry')} from {path}"
        plan.add("merge", subject, saved(document.replaced(edits)), entries=[entry.id for entry in copies])


def _list_orphans(plan: Plan, index: str) -> None:
    snapshot = plan.snapshot
    orphans = [path for path in orphan_topics(snapshot) if path not in plan.held]
    writes = register_topics(snapshot, dict.fromkeys(orphans, ""))
    if orphans and snapshot.role(index) is Role.HOT:
        document = snapshot.document(index)
        for path in orphans:
            link = quote(posixpath.relpath(path, posixpath.dirname(index) or "."))
            document = add_entry(document, f"[{posixpath.basename(path)[:-3]}]({link})", Kind.BULLET)
        writes = saved(document)
        if any(budget.not_loaded for budget in measure_budgets(snapshot.with_files(writes), index)):
            raise RefusedError("over-budget", "there is no room to list the orphan topics where they would load")
    plan.add("add", f"list {counted(len(orphans), 'topic')} in the index", writes)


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
