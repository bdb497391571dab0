"""`recall save`: choosing a note's series, and writing it with its lines in the index."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memgit.engine.plan import Plan
from memgit.errors import UsageError
from memgit.formats.refs import RecallRef
from memgit.formats.text import decode
from memgit.formats.transcripts import safe_text
from memgit.messages import quoted
from memgit.recall.drafts import link_skills
from memgit.recall.index import parse_index
from memgit.recall.names import NoteName, series_key
from memgit.recall.note import Draft, format_note, parse_note
from memgit.recall.series import Library, PastFiles, Series
from memgit.secrets import hide_secrets
from memgit.store.layouts import CONFIG_PATH, Role
from memgit.store.settings import format_settings

MAX_CANDIDATES = 3
_MAX_NOTE_CHARS = 1500
_NOTES_SHOWN = 2
_NEARLY_KNOWN = 0.7
_ORDINALS = ("first", "second", "third")

_SERIES_PROMPT = (
    "A conversation has been summed up in `note`. Notes on one subject form a series, even when they come from "
    "different conversations. Is it on the same subject as one of the `candidates`?"
)
_SERIES_CHOICES = {
    "separate": "No, or it is unclear: the note starts a series of its own.",
    **{ordinal: f"It continues the {ordinal} candidate." for ordinal in _ORDINALS},
}
_NEWS_PROMPT = "`note` follows up on `series`. Does it record a changed file, a discovery or a different outcome?"
_NEWS_CHOICES = {
    "keep": "Yes, or it is unclear: save the note.",
    "nothing-new": "No, it only says again what the series says: save nothing.",
}


class Saved(NamedTuple):
    """Without `new`, `path` is the note that says it all already."""

    series: str
    path: str
    new: bool


def plan_save(plan: Plan, name: str, draft: Draft, past: PastFiles) -> Saved:
    """Save a note. An open question never loses it: it goes under the name that was given."""
    library = Library(plan.snapshot)
    draft = replace(draft, skills=link_skills(plan.snapshot, draft.skills))
    text = format_note(draft)
    if series := library.resumed_by([draft.conversation]) or library.named(name):
        # The same save, run again with a judge, settles the question that the first one left open.
        if len(series.paths) == 1 and series.key == series_key(name) and plan.snapshot.text(series.paths[0]) == text:
            joined = plan.judge and ask_series(plan, library, name, draft, {series.key})[0]
            return _move(plan, library, series, joined, past) if joined else Saved(series.name, series.paths[0], False)
        if series.key != series_key(name):
            plan.report("resumed", f"this conversation is in {series.name} already, so it stays there", level="note")
        if _is_said_again(plan, library, series, draft):
            return Saved(series.name, series.paths[-1], False)
        return write_note(plan, library, series.name, draft, past)
    joined, undecided = ask_series(plan, library, name, draft)
    if undecided:
        names = ", ".join(other.name for other in undecided)
        plan.report("similar-series", f"{name} is a new series, but may belong with {names}", level="note")
    return write_note(plan, library, joined.name if joined else name, draft, past, is_judged=bool(joined))


def ask_series(
    plan: Plan, library: Library, name: str, draft: Draft, ignored: Collection[str] = ()
) -> tuple[Series | None, Sequence[Series]]:
    """Return the series that the judge chose, and the candidates if the question is still open."""
    candidates = library.without(ignored).similar_to(name, _words(draft))[:MAX_CANDIDATES]
    if not candidates:
        return None, ()
    evidence = {"name": name, "note": _shown(format_note(draft)), "candidates": describe_series(library, candidates)}
    answer = plan.ask("recall-series", _SERIES_PROMPT, _SERIES_CHOICES, evidence)
    return (dict(zip(_ORDINALS, candidates, strict=False)).get(answer.choice), ()) if answer else (None, candidates)


def describe_series(library: Library, series: Sequence[Series]) -> list[dict[str, Any]]:
    """Show a judge the latest notes of each series."""
    texts = ([_shown(library.snapshot.text(path)) for path in one.paths[-_NOTES_SHOWN:]] for one in series)
    return [{"name": one.name, "latest_notes": notes} for one, notes in zip(series, texts, strict=True)]


def write_note(
    plan: Plan, library: Library, name: str, draft: Draft, past: PastFiles, *, is_judged: bool = False
) -> Saved:
    """Add the next note of a series, unless the series says all of it already. It is listed under today's date."""
    series, text = library.named(name), format_note(draft)
    if series and (twin := _find_twin(library, series, text)):
        return Saved(series.name, twin, False)
    note = _next_note(library, name, past)
    path = _path_of(plan, note)
    if plan.snapshot.role(path) is not Role.RECALL:
        message = f"the name {name!r} is like that of a key or a backup, which are never committed; nothing changed"
        raise UsageError("bad-name", message, "put another word first, and leave out dots")
    _pin_layout(plan)
    plan.add(
        "recall",
        f"recall {note.file.removesuffix('.md')}: {quoted(draft.title)}",
        {path: text.encode(), library.index.path: library.index.with_row(note.file, plan.today)},
        sources=[
            str(RecallRef(note.file[:-3])),
            *([f"conversation:{draft.conversation}"] if draft.conversation else []),
        ],
        trailers=plan.judged if is_judged else (),
    )
    return Saved(note.series, path, True)


def _next_note(library: Library, name: str, past: PastFiles) -> NoteName:
    """A series keeps the spelling that it began with."""
    series = library.named(name)
    listed = (row.name.series for row in library.index.rows if row.name.key == series_key(name))
    return NoteName(series.name if series else next(listed, name), library.next_number(name, past()))


def _path_of(plan: Plan, note: NoteName) -> str:
    return f"{plan.snapshot.layout.folder_of(Role.RECALL)}{note.file}"


def _find_twin(library: Library, series: Series, text: str) -> str | None:
    """Only the latest note makes a statement old news: a return to an earlier state is news again."""
    if parse_note(text).statements <= library.note(series.paths[-1]).statements:
        return series.paths[-1]
    return next((path for path in series.paths if library.snapshot.text(path) == text), None)


def _is_said_again(plan: Plan, library: Library, series: Series, draft: Draft) -> bool:
    """Other words for the same thing are a matter for a judge. Without one, the note is kept."""
    text = format_note(draft)
    if not plan.judge or _find_twin(library, series, text) or library.coverage(series, _words(draft)) < _NEARLY_KNOWN:
        return False
    evidence = {"note": _shown(text), "series": describe_series(library, [series])[0]}
    answer = plan.ask("recall-news", _NEWS_PROMPT, _NEWS_CHOICES, evidence)
    return answer is not None and answer.choice == "nothing-new"


def _move(plan: Plan, library: Library, alone: Series, target: Series, past: PastFiles) -> Saved:
    note, index, old = _next_note(library, target.name, past), library.index, alone.paths[0]
    path = _path_of(plan, note)
    day = next((row.day for row in index.rows if row.name.key == alone.key and row.day), plan.today)
    rest = parse_index(index.path, index.without_files([old.rpartition("/")[2]]), [row.file for row in index.rows])
    writes = {old: None, path: plan.snapshot.read(old), index.path: rest.with_row(note.file, day)}
    plan.add("move", f"move {alone.name} into {target.name}", writes, trailers=plan.judged, moves={path: old})
    return Saved(target.name, path, True)


def _pin_layout(plan: Plan) -> None:
    """A folder of notes is how the `recall` layout is detected, so a first note could make MEMORY.md read-only."""
    snapshot = plan.snapshot
    if snapshot.settings.layout or snapshot.layout.first(Role.READ_ONLY):
        return
    name, present = snapshot.layout.name, snapshot.read(CONFIG_PATH)
    text, encoding = decode(present or b"")
    pinned = encoding.encode(f'layout = "{name}"{encoding.newline}{text}', CONFIG_PATH)
    plan.add("init", f"adopt the {name} layout", {CONFIG_PATH: pinned if present else format_settings(name)})


def _words(draft: Draft) -> str:
    return "\n".join([draft.title, draft.summary, *draft.decisions, draft.outcome, *draft.pitfalls])


def _shown(text: str) -> str:
    return safe_text(text, _MAX_NOTE_CHARS, hide_secrets)
