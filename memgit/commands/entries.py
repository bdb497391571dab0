"""`add`, `edit`, `forget` and `note`."""

from collections.abc import Sequence
from dataclasses import dataclass

from memgit.commands.adding import plan_add
from memgit.commands.editing import plan_edit, plan_forget
from memgit.commands.notes import plan_note
from memgit.engine.arguments import resolve_sources
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats.refs import split_tags
from memgit.model import Entry, Result
from memgit.secrets import find_secrets
from memgit.store.selection import select_entry
from memgit.text.cleaning import clean_text


@dataclass(frozen=True)
class EntryResult(Result):
    """`entry` is the entry as it now stands. After a skipped duplicate it is the one that was there."""

    entry: Entry


@dataclass(frozen=True)
class ForgetResult(Result):
    """After a retraction, `copies` has the entries that still make the claim."""

    copies: tuple[Entry, ...]


@dataclass(frozen=True)
class NoteResult(Result):
    ref: str


def add(
    workspace: Workspace,
    text: str,
    sources: Sequence[str],
    file: str | None,
    section: str | None,
    category: str | None,
    dry_run: bool,
) -> EntryResult:
    title = None if section is None else clean_text(section.lstrip("# "), "section")

    def job(plan: Plan) -> Entry:
        bare, refs = _text_and_sources(workspace, plan, text, sources)
        return plan_add(plan, bare, refs, file=file, section=title, category=category)

    outcome = run_job(workspace, job, dry_run=dry_run)
    return outcome.extended(EntryResult, entry=outcome.value)


def edit(
    workspace: Workspace, entry: str, text: str, sources: Sequence[str], protected: bool, dry_run: bool
) -> EntryResult:
    def job(plan: Plan) -> Entry:
        bare, refs = _text_and_sources(workspace, plan, text, sources)
        return plan_edit(plan, select_entry(plan.snapshot, entry), bare, refs, protected=protected)

    outcome = run_job(workspace, job, dry_run=dry_run)
    return outcome.extended(EntryResult, entry=outcome.value)


def forget(
    workspace: Workspace, entry: str, reason: str | None, retract: bool, protected: bool, dry_run: bool
) -> ForgetResult:
    def job(plan: Plan) -> list[Entry]:
        selection = select_entry(plan.snapshot, entry, prefers_hot=retract)
        return plan_forget(plan, selection, reason=reason or "", protected=protected, retract=retract)

    outcome = run_job(workspace, job, dry_run=dry_run)
    return outcome.extended(ForgetResult, copies=tuple(outcome.value))


def note(workspace: Workspace, slug: str, text: str, dry_run: bool) -> NoteResult:
    body = clean_text(text)
    if find_secrets(slug):
        raise RefusedError("secret", "the slug looks like a secret; nothing changed", "name the section in a word")
    outcome = run_job(workspace, lambda plan: plan_note(plan, slug, body), dry_run=dry_run)
    return outcome.extended(NoteResult, ref=outcome.value)


def _text_and_sources(workspace: Workspace, plan: Plan, text: str, sources: Sequence[str]) -> tuple[str, list[str]]:
    """A tag typed into the text counts as a source."""
    bare, tags = split_tags(clean_text(text))
    return clean_text(bare), resolve_sources(workspace, plan.snapshot, [*tags, *sources])
