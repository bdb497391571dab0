"""`note`: appending a section of evidence to today's log."""

import re
from dataclasses import dataclass

from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import FENCE, MARKER
from memgit.formats.logs import FLUSH_SLUG, slugify
from memgit.formats.refs import LogRef
from memgit.formats.text import append_text
from memgit.messages import quoted
from memgit.model import Result
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.secrets import find_secrets
from memgit.store.layouts import Role
from memgit.text.cleaning import clean_text

_MAX_SLUG_CHARS = 80
_SLUG_HINT = "name it in a word or two, such as `deploy` or `repo-pulse`"
# "Lesson: restart first", or "**Lesson**: restart first".
_LABELLED = lazy_pattern(r"\**[A-Z][\w ]{1,30}\**:")
# "Lessons:", with nothing after it.
_BARE_LABEL = lazy_pattern(r"\**[\w ]{1,30}\**:\**")


@dataclass(frozen=True)
class NoteResult(Result):
    ref: str


def note(workspace: Workspace, slug: str, text: str, dry_run: bool) -> NoteResult:
    body = clean_text(text)
    # Making a slug changes the letters' case, after which the gate would not know a token.
    if find_secrets(slug):
        raise RefusedError("secret", "the section's name looks like a secret; nothing changed", _SLUG_HINT)
    outcome = run_job(workspace, lambda plan: plan_note(plan, slug, body), dry_run=dry_run)
    return outcome.extended(NoteResult, ref=outcome.value)


def plan_note(plan: Plan, slug: str, text: str) -> str:
    """Append `text` under `### slug`, and return the section's ref."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", slug):
        slug = slugify(slug)
    if not slug or len(slug) > _MAX_SLUG_CHARS:
        raise UsageError("bad-slug", "the section's name is empty or too long; nothing changed", _SLUG_HINT)
    if slug == FLUSH_SLUG:
        plan.report("own-slug", f"`flush` takes a section called {FLUSH_SLUG} for its own report, and skips it")
    return append_section(plan, slug, _as_bullets(text), f"note {slug} {quoted(text, 40)}")


def append_section(plan: Plan, slug: str, body: str, subject: str) -> str:
    """Add a step that appends a section to today's log, and return the section's ref."""
    folder = plan.snapshot.layout.folder_of(Role.LOG)
    if folder is None:
        message = f"the {plan.snapshot.layout.name} layout has no logs; nothing changed"
        hint = Remedy("to remember something here, run ", Command("memgit", "add", "TEXT"))
        raise RefusedError("no-logs", message, hint)
    path = f"{folder}{plan.today}.md"
    ref = str(LogRef(plan.today, str(plan.today), slug))
    data = append_text(plan.snapshot.read(path), f"### {slug}\n{body}\n", path, gap=True)
    plan.add("note", subject, {path: data}, sources=[ref])
    return ref


def _as_bullets(text: str) -> str:
    """Keep every line inside a bullet, where it can pose as neither a heading nor an archive's marker."""
    lines = text.split("\n")
    # The list under a bare "Lessons:" belongs to it.
    opens_with_label = _BARE_LABEL.fullmatch(lines[0]) is not None
    is_fenced = False
    bullets = []
    for number, line in enumerate(lines):
        is_top_level_bullet = MARKER.match(line) and not line[0].isspace()
        if is_top_level_bullet and not is_fenced and not opens_with_label:
            bullets.append(line)
        elif number == 0 or (_LABELLED.match(line) and not is_fenced):
            bullets.append(f"- {line}")
        else:
            bullets.append(f"  {line}".rstrip())
        if FENCE.match(line):
            is_fenced = not is_fenced
    return "\n".join(bullets)
