"""`recall save`: choosing a note's series, and writing it with its lines in the index."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from typing import Any, NamedTuple

from memgit.engine.judging import Judging, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.refs import RecallRef
from memgit.formats.transcripts import safe_text
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import quoted
from memgit.model import Result
from memgit.recall.drafts import link_skills
from memgit.recall.index import Index, parse_index
from memgit.recall.names import NoteName, file_name, series_key, series_name, split_name
from memgit.recall.note import Draft, format_note, parse_note
from memgit.recall.queue import Queue
from memgit.recall.series import NoteLibrary, Series
from memgit.recall.settings import require_recall
from memgit.secrets import hide_secrets
from memgit.store.adoption import with_layout
from memgit.store.layouts import CONFIG_PATH, Layout, Role
from memgit.store.snapshot import Snapshot

# How much a judge is shown: so many series, the latest notes of each, and so much of each note.
MAX_CANDIDATES = 3
_MAX_NOTES_SHOWN = 2
_MAX_NOTE_CHARS = 1500
_MIN_REPEAT_COVERAGE = 0.7
"""If a series has this share of a note's words already, a judge is asked whether the note is new."""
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

PastNames = Callable[[], Iterable[str]]
"""Returns the file name of each note that was ever committed. It walks history, so it is called only when needed."""


@dataclass(frozen=True)
class SaveResult(Result):
    """Without `new` nothing was written, and `path` is the note that says it all already."""

    series: str
    path: str
    new: bool


class Saved(NamedTuple):
    """Where a note is. The fields are those of `SaveResult`."""

    series: str
    path: str
    new: bool


class SeriesChoice(NamedTuple):
    """The series that a judge chose for a note, if any. While the question is open, `undecided` has the candidates."""

    chosen: Series | None = None
    undecided: Sequence[Series] = ()


def save(workspace: Workspace, name: str, draft: Draft, judging: Judging | None, dry_run: bool) -> SaveResult:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    refuse_secret(name, "the name", snapshot.allowed_secrets())
    series = _resolve_name(workspace, snapshot, name)

    def job(plan: Plan) -> Saved:
        return _plan_save(plan, series, draft, lazy_past_names(workspace, plan.snapshot.layout))

    outcome = run_judged(workspace, job, judging, dry_run)
    if workspace.repo and not outcome.result.dry_run:
        # An agent that leaves out the id is writing of the conversation that it is in.
        callers = [caller.conversation for caller in workspace.callers]
        for conversation in [draft.conversation] if draft.conversation else callers:
            Queue(workspace.repo).mark_noted(conversation)
    return outcome.extended(SaveResult, **outcome.value._asdict())


def ask_series(
    plan: Plan, library: NoteLibrary, name: str, draft: Draft, ignored_keys: Collection[str] = ()
) -> SeriesChoice:
    """Ask whether a note continues one of the series that are similar to it, if there are any."""
    candidates = library.without(ignored_keys).similar_to(name, _own_words(draft))[:MAX_CANDIDATES]
    if not candidates:
        return SeriesChoice()
    evidence = {
        "name": name,
        "note": _for_judge(format_note(draft)),
        "candidates": [describe_series(library, series) for series in candidates],
    }
    answer = plan.ask("recall-series", _SERIES_PROMPT, _SERIES_CHOICES, evidence)
    if answer is None:
        return SeriesChoice(undecided=candidates)
    candidate_by_choice = dict(zip(_ORDINALS, candidates, strict=False))
    return SeriesChoice(chosen=candidate_by_choice.get(answer.choice))


def describe_series(library: NoteLibrary, series: Series) -> dict[str, Any]:
    """Return a series as evidence for a judge: its name and its latest notes."""
    notes = [_for_judge(library.snapshot.text(path)) for path in series.paths[-_MAX_NOTES_SHOWN:]]
    return {"name": series.name, "latest_notes": notes}


def write_note(
    plan: Plan, library: NoteLibrary, name: str, draft: Draft, past_names: PastNames, *, is_judged: bool = False
) -> Saved:
    """Add the next note of a series, unless the series says all of it already. It is listed under today's date."""
    text = format_note(draft)
    if series := library.named(name):
        duplicate = _find_duplicate(library, series, text)
        if duplicate:
            return Saved(series.name, duplicate, new=False)
    note = _next_note(library, name, past_names)
    path = _path_of(plan, note)
    if plan.snapshot.role(path) is not Role.RECALL:
        message = f"the name {name!r} is like that of a key or a backup, which are never committed; nothing changed"
        raise UsageError("bad-name", message, "put another word first, and leave out dots")
    _pin_layout(plan)
    sources = [str(RecallRef(note.stem))]
    if draft.conversation:
        sources.append(f"conversation:{draft.conversation}")
    plan.add(
        "recall",
        f"recall {note.stem}: {quoted(draft.title)}",
        {path: text.encode(), library.index.path: library.index.with_row(note.file, plan.today)},
        sources=sources,
        trailers=plan.judged if is_judged else (),
    )
    return Saved(note.series, path, new=True)


def lazy_past_names(workspace: Workspace, layout: Layout) -> PastNames:
    return cache(partial(_find_past_names, workspace, layout))


def _resolve_name(workspace: Workspace, snapshot: Snapshot, typed: str) -> str:
    """Return the series that a typed name means. One that exists is continued, even if its name breaks the scheme."""
    library = NoteLibrary(snapshot)
    if series := library.named(typed):
        return series.name
    # Fix-Mower-2 is a note of Fix-Mower, but Plan-Budget-2027 is a name of its own.
    as_note = split_name(typed.strip())
    if series := library.named(as_note.series):
        next_number = library.next_number(as_note.series, _find_past_names(workspace, snapshot.layout))
        if as_note.number <= next_number:
            return series.name
    return series_name(typed)


def _plan_save(plan: Plan, name: str, draft: Draft, past_names: PastNames) -> Saved:
    """Save a note. An open question never loses it: it goes under the name that was given."""
    library = NoteLibrary(plan.snapshot)
    draft = replace(draft, skills=link_skills(plan.snapshot, draft.skills))
    series = library.resumed_by([draft.conversation]) or library.named(name)
    if series is None:
        return _save_under_new_name(plan, library, name, draft, past_names)

    is_named_series = series == library.named(name)
    if is_named_series and len(series.paths) == 1 and plan.snapshot.text(series.paths[0]) == format_note(draft):
        # The same save, run again with a judge, settles the question that the first one left open.
        chosen = ask_series(plan, library, name, draft, {series.key}).chosen if plan.judge else None
        if chosen:
            return _move_only_note(plan, library, series, chosen, past_names)
        return Saved(series.name, series.paths[0], new=False)

    if not is_named_series:
        plan.report("resumed", f"this conversation is in {series.name} already, so it stays there", level="note")
    if _is_judged_a_repeat(plan, library, series, draft):
        return Saved(series.name, series.paths[-1], new=False)
    return write_note(plan, library, series.name, draft, past_names)


def _save_under_new_name(plan: Plan, library: NoteLibrary, name: str, draft: Draft, past_names: PastNames) -> Saved:
    """Start a series, unless a judge says that the note continues a similar one."""
    chosen, undecided = ask_series(plan, library, name, draft)
    if chosen:
        return write_note(plan, library, chosen.name, draft, past_names, is_judged=True)
    if undecided:
        names = ", ".join(series.name for series in undecided)
        plan.report("similar-series", f"{name} is a new series, but may belong with {names}", level="note")
    return write_note(plan, library, name, draft, past_names)


def _next_note(library: NoteLibrary, name: str, past_names: PastNames) -> NoteName:
    return NoteName(_spelling_in_use(library, name), library.next_number(name, past_names()))


def _spelling_in_use(library: NoteLibrary, name: str) -> str:
    """A series keeps the spelling that it began with, even when only the index still has it."""
    if series := library.named(name):
        return series.name
    rows = library.index.rows_of(series_key(name))
    return rows[0].name.series if rows else name


def _path_of(plan: Plan, note: NoteName) -> str:
    return f"{plan.snapshot.layout.folder_of(Role.RECALL)}{note.file}"


def _find_duplicate(library: NoteLibrary, series: Series, text: str) -> str | None:
    """Return the latest note if it has every sentence of `text`, or any note that is the very same text.

    An earlier note that has every sentence does not count: a return to an earlier state is news again.
    """
    latest = series.paths[-1]
    if parse_note(text).statements <= library.note(latest).statements:
        return latest
    for path in series.paths:
        if library.snapshot.text(path) == text:
            return path
    return None


def _is_judged_a_repeat(plan: Plan, library: NoteLibrary, series: Series, draft: Draft) -> bool:
    """Whether a judge finds that the note says the same as the series in other words. Without one, it is kept."""
    text = format_note(draft)
    # `write_note` turns a duplicate away, with no need to ask.
    if not plan.judge or _find_duplicate(library, series, text):
        return False
    if library.coverage(series, _own_words(draft)) < _MIN_REPEAT_COVERAGE:
        return False
    evidence = {"note": _for_judge(text), "series": describe_series(library, series)}
    answer = plan.ask("recall-news", _NEWS_PROMPT, _NEWS_CHOICES, evidence)
    return answer is not None and answer.choice == "nothing-new"


def _move_only_note(plan: Plan, library: NoteLibrary, source: Series, target: Series, past_names: PastNames) -> Saved:
    """Make the one note of `source` the next note of `target`. It keeps its date in the index."""
    index = library.index
    note = _next_note(library, target.name, past_names)
    old_path = source.paths[0]
    new_path = _path_of(plan, note)
    day = _listed_day(index, source) or plan.today
    listed_files = [row.file for row in index.rows]
    index_without_it = parse_index(index.path, index.without_files([file_name(old_path)]), listed_files)
    writes = {
        old_path: None,
        new_path: plan.snapshot.read(old_path),
        index.path: index_without_it.with_row(note.file, day),
    }
    plan.add("move", f"move {source.name} into {target.name}", writes, trailers=plan.judged, moves={new_path: old_path})
    return Saved(target.name, new_path, new=True)


def _listed_day(index: Index, series: Series) -> date | None:
    for row in index.rows_of(series.key):
        if row.day:
            return row.day
    return None


def _pin_layout(plan: Plan) -> None:
    """Write a detected layout into the settings, unless it has a read-only file already.

    A folder of notes is how the `recall` layout is detected, so a first note could make MEMORY.md read-only.
    """
    snapshot = plan.snapshot
    if snapshot.settings.layout or snapshot.layout.first(Role.READ_ONLY):
        return
    name = snapshot.layout.name
    plan.add("init", f"adopt the {name} layout", {CONFIG_PATH: with_layout(snapshot.read(CONFIG_PATH), name)})


def _find_past_names(workspace: Workspace, layout: Layout) -> set[str]:
    repo = workspace.repo
    if repo is None or repo.commit_id("HEAD") is None:
        return set()
    folder = layout.folder_of(Role.RECALL) or ""
    versions = workspace.timeline(layout).versions("HEAD", (Role.RECALL,), folder)
    return {change.path.removeprefix(folder) for _, changes in versions for change in changes}


def _own_words(draft: Draft) -> str:
    """Return what a note says, without the template that all notes share."""
    return "\n".join([draft.title, draft.summary, *draft.decisions, draft.outcome, *draft.pitfalls])


def _for_judge(text: str) -> str:
    return safe_text(text, _MAX_NOTE_CHARS, hide_secrets)
