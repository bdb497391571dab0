"""`recall find`: the series that a query or a conversation points to."""

from dataclasses import dataclass
from datetime import date

from memgit.engine.arguments import read_limit
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.recall.index import Index
from memgit.recall.names import name_words, series_key, split_name
from memgit.recall.series import NoteLibrary, Series
from memgit.recall.settings import require_recall

_MIN_PIECE_CHARS = 4
"""A shorter word of a query is not looked for inside the words of names."""


@dataclass(frozen=True)
class SeriesMatch:
    """`basis` is `conversation`, `name` or `similar`. Only a similar one needs reading to be sure."""

    series: str
    basis: str
    certain: bool
    score: float
    title: str
    first_date: date | None
    notes: tuple[str, ...]


def require_query(query: str, conversation: str | None) -> None:
    if not query.strip() and not conversation:
        raise UsageError("empty", "there is nothing to look for", "give some words, or --conversation ID")


def find(workspace: Workspace, query: str, conversation: str | None, limit: int) -> list[SeriesMatch]:
    """Put the conversation's own series first, then the one that `query` names, then the rest by score."""
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    stop = read_limit(limit)

    library = NoteLibrary(snapshot)
    scores = library.rank(name_words(query)) if query.strip() else {}
    certain = _find_certain(library, query, conversation)
    ranked = list(dict.fromkeys([*certain, *scores, *_find_by_piece(library, query)]))
    first_days = _first_days(library.index)
    return [
        SeriesMatch(
            series=series.name,
            basis=certain.get(series, "similar"),
            certain=series in certain,
            score=round(scores.get(series, 0.0), 3),
            title=library.note(series.paths[-1]).title,
            first_date=first_days.get(series.key) or library.note(series.paths[0]).day,
            notes=series.paths,
        )
        for series in ranked[:stop]
    ]


def _find_certain(library: NoteLibrary, query: str, conversation: str | None) -> dict[Series, str]:
    """Return the conversation's series and the one that `query` names, each with its basis."""
    bases = {}
    if resumed := library.resumed_by([conversation]):
        bases[resumed] = "conversation"
    # The query may be the name of one of its notes.
    named = library.named(query) or library.named(split_name(query.strip()).series)
    if named:
        bases.setdefault(named, "name")
    return bases


def _find_by_piece(library: NoteLibrary, query: str) -> list[Series]:
    """Return the series whose names hold a word of the query as a piece, as Fix-Lawnmower holds "mower"."""
    pieces = [word for word in series_key(query).split("-") if len(word) >= _MIN_PIECE_CHARS]
    found = []
    for key, series in library.series.items():
        if any(piece in key for piece in pieces):
            found.append(series)
    return found


def _first_days(index: Index) -> dict[str, date]:
    """Map the key of each series to the date of its lowest-numbered row that has one."""
    highest_first = sorted(index.rows, key=lambda row: -row.name.number)
    return {row.name.key: row.day for row in highest_first if row.day}
