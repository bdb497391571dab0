"""`note`: appending a section of evidence to today's log."""

import re

from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import FENCE, MARKER
from memgit.formats.logs import FLUSH_SLUG, slugify
from memgit.formats.refs import LogRef
from memgit.formats.text import append_text
from memgit.messages import quoted
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role

_LABELLED = lazy_pattern(r"\**[A-Z][\w ]{1,30}\**:")


def plan_note(plan: Plan, slug: str, text: str) -> str:
    """Append `text` under `### slug`, and return the section's ref."""
    slug = slug if re.fullmatch(r"[a-z][a-z0-9_-]*", slug) else slugify(slug)
    if not slug or len(slug) > 80:
        raise UsageError("bad-slug", "a slug is one short word; nothing changed", "try `deploy` or `repo-pulse`")
    if slug == FLUSH_SLUG:
        plan.report("own-slug", f"sections called {FLUSH_SLUG} are reports, and a flush does not read them")
    return append_section(plan, slug, _as_bullets(text), f"note {slug} {quoted(text, 40)}")


def append_section(plan: Plan, slug: str, body: str, subject: str) -> str:
    folder = plan.snapshot.layout.folder_of(Role.LOG)
    if folder is None:
        message = f"the {plan.snapshot.layout.name} layout has no logs; nothing changed"
        raise RefusedError("no-logs", message, "cite outside evidence as kind:value instead")
    path = f"{folder}{plan.today}.md"
    ref = str(LogRef(plan.today, str(plan.today), slug))
    data = append_text(plan.snapshot.read(path), f"### {slug}\n{body}\n", path, gap=True)
    plan.add("note", subject, {path: data}, sources=[ref])
    return ref


def _as_bullets(text: str) -> str:
    """Keep every line inside a bullet, where it can pose as neither a heading nor an archive's marker."""
    lines, is_fenced = [], False
    # The list under a bare "Lessons:" belongs to it.
    is_led = re.fullmatch(r"\**[\w ]{1,30}\**:\**", text.partition("\n")[0]) is not None
    for number, line in enumerate(text.split("\n")):
        if not is_fenced and MARKER.match(line) and not line[0].isspace() and not is_led:
            lines.append(line)
        elif number == 0 or (not is_fenced and _LABELLED.match(line)):
            lines.append(f"- {line}")
        else:
            lines.append(f"  {line}".rstrip())
        is_fenced ^= bool(FENCE.match(line))
    return "\n".join(lines)
