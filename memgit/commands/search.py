"""`search`: ranking entries and log sections, past ones too."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.logs import Section, split_sections
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot
from memgit.text.ranking import Ranker
from memgit.text.support import supporting_lines
from memgit.text.tokens import Sort, tokenize

# What was thought worth remembering comes before the logs it was drawn from.
_KIND_WEIGHTS = {"entry": 1.5, "topic": 1.3, "recall": 1.1}


@dataclass(frozen=True)
class Hit:
    """`kind` is entry, topic, log, archive, recall, removed or deleted-log.

    `ref` is what `source`, `log` and `blame` take: an entry's id, or a ref. `commit` removed a past entry.
    """

    kind: str
    ref: str
    path: str
    line: int | None
    text: str
    sources: tuple[str, ...] = ()
    commit: str | None = None
    score: float = 0.0


def search(workspace: Workspace, query: str, history: bool, limit: int | None) -> list[Hit]:
    if not query.strip():
        raise UsageError("empty", "the query is empty", "give a few words")
    snapshot = workspace.snapshot()
    may_match = _rough_filter(query)
    hits = [hit for hit in _present(snapshot, may_match) if may_match(hit.text)]
    if history:
        hits += [hit for hit in _past(workspace, snapshot) if may_match(hit.text)]
    scores = dict(Ranker([hit.text for hit in hits], only=query).rank(query))
    piece = " ".join(query.casefold().split())
    for n, hit in enumerate(hits):
        # The words side by side count double, and a part of a word still counts for something.
        if piece in " ".join(hit.text.casefold().split()):
            scores[n] = 2 * scores.get(n, 0.001)
    weighted = {n: score * _KIND_WEIGHTS.get(hits[n].kind, 1) for n, score in scores.items()}
    best = sorted(weighted, key=lambda n: (-weighted[n], -n))[:limit]
    return [replace(hits[n], text=_gist(hits[n], query), score=round(weighted[n], 3)) for n in best]


def _rough_filter(query: str) -> Callable[[str], bool]:
    """Cutting text into terms is slow, so skip what has none of the query's words in any form."""
    tokens = [token for token in tokenize(query) if token.sort not in (Sort.FILLER, Sort.NEGATION)]
    if any(token.sort is not Sort.WORD or not token.term.isascii() for token in tokens):
        return lambda text: True
    stems = [token.term[:-1] if len(token.term) > 3 else token.term for token in tokens] or [query.lower().strip()]
    return lambda text: any(map(text.lower().__contains__, stems))


def _present(snapshot: Snapshot, may_match: Callable[[str], bool]) -> Iterator[Hit]:
    for path in snapshot.paths(*ENTRY_ROLES, Role.OBSERVATIONS):
        kind = "topic" if snapshot.role(path) is Role.TOPIC else "entry"
        if may_match(snapshot.text(path)):
            yield from (_entry_hit(kind, entry) for entry in snapshot.document(path).entries)
    for path in snapshot.paths(Role.RECALL):
        yield Hit("recall", f"recall/{path.rpartition('/')[2]}", path, 1, snapshot.text(path))
    for log in snapshot.logs():
        kind = "archive" if snapshot.role(log.path) is Role.ARCHIVE else "log"
        if may_match(log.text):
            yield from (_section_hit(kind, section) for section in split_sections(log) if section.is_evidence)


def _past(workspace: Workspace, snapshot: Snapshot) -> Iterator[Hit]:
    from memgit.history.pastlogs import PastLogs, sections_of
    from memgit.history.removals import departed_entries
    from memgit.history.timeline import Timeline

    repo = workspace.require_repo()
    if repo.commit_id("HEAD") is None:
        return
    timeline = Timeline(repo, snapshot.layout)
    living = {entry.id for entry in snapshot.entries()}
    for commit, entry in departed_entries(timeline, "HEAD"):
        if entry.id not in living:
            yield replace(_entry_hit("removed", entry), line=None, commit=commit.id)
    present = {log.file for log in snapshot.logs()}
    for log in PastLogs(timeline, "HEAD").every_log():
        if log.file not in present:
            yield from (_section_hit("deleted-log", section) for section in sections_of(log))


def _entry_hit(kind: str, entry: Entry) -> Hit:
    return Hit(kind, entry.id, entry.path, entry.line, entry.text, entry.sources)


def _section_hit(kind: str, section: Section) -> Hit:
    return Hit(kind, str(section.ref), section.log.path, section.line, section.text)


def _gist(hit: Hit, query: str) -> str:
    """An entry is shown whole, and a section by its best line."""
    if "/" not in hit.ref:
        return hit.text
    text = hide_secrets(hit.text)
    literal = [line.strip() for line in text.split("\n") if query.casefold().strip() in line.casefold()]
    return next(iter([*literal, *supporting_lines(query, text), text.partition("\n")[0]])).lstrip("-*+ ")
