"""`search`: ranking entries and log sections, past ones too."""

from collections.abc import Callable, Iterator, Sequence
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
_VERBATIM_WEIGHT = 2
_PART_OF_WORD_SCORE = 0.001
_SHORT_STEM_CHARS = 3

_Filter = Callable[[str], bool]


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
    hits = [hit for hit in _present_hits(snapshot, may_match) if may_match(hit.text)]
    if history:
        hits += [hit for hit in _past_hits(workspace, snapshot) if may_match(hit.text)]

    scores = _score_hits(hits, query)
    # A tie goes to the hit that comes later, which among logs is the newer.
    best_first = sorted(scores, key=lambda position: (scores[position], position), reverse=True)
    results = []
    for position in best_first[:limit]:
        hit = hits[position]
        results.append(replace(hit, text=_shown_text(hit, query), score=round(scores[position], 3)))
    return results


def _score_hits(hits: Sequence[Hit], query: str) -> dict[int, float]:
    """Map the position of each hit that matches to its score."""
    ranker = Ranker([hit.text for hit in hits], only=query)
    scores = dict(ranker.rank(query))
    phrase = _normalised(query)
    for position, hit in enumerate(hits):
        # The words side by side count double, and a part of a word still counts for something.
        if phrase in _normalised(hit.text):
            scores[position] = _VERBATIM_WEIGHT * scores.get(position, _PART_OF_WORD_SCORE)
        if position in scores:
            scores[position] *= _KIND_WEIGHTS.get(hit.kind, 1)
    return scores


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())


def _rough_filter(query: str) -> _Filter:
    """Cutting text into terms is slow, so skip what has none of the query's words in any form."""
    tokens = [token for token in tokenize(query) if token.sort not in (Sort.FILLER, Sort.NEGATION)]
    # Only the term of a plain word is spelled as it is in the text: 8000 may be written "8k".
    if any(token.sort is not Sort.WORD or not token.term.isascii() for token in tokens):
        return lambda text: True
    prefixes = [_prefix_of_every_form(token.term) for token in tokens] or [query.lower().strip()]

    def may_match(text: str) -> bool:
        lowered = text.lower()
        return any(prefix in lowered for prefix in prefixes)

    return may_match


def _prefix_of_every_form(stem: str) -> str:
    """The last letter of a stem may differ between its forms, as in "retry" and "retries"."""
    return stem[:-1] if len(stem) > _SHORT_STEM_CHARS else stem


def _present_hits(snapshot: Snapshot, may_match: _Filter) -> Iterator[Hit]:
    """Yield the store's entries, recall notes and log sections. A file that cannot match is not parsed."""
    for path in snapshot.paths(*ENTRY_ROLES, Role.OBSERVATIONS):
        if not may_match(snapshot.text(path)) or snapshot.is_garbled_topic(path):
            continue
        kind = "topic" if snapshot.role(path) is Role.TOPIC else "entry"
        for entry in snapshot.document(path).entries:
            yield _entry_hit(kind, entry)

    for path in snapshot.paths(Role.RECALL):
        file_name = path.rpartition("/")[2]
        yield Hit("recall", f"recall/{file_name}", path, 1, snapshot.text(path))

    for log in snapshot.logs():
        if not may_match(log.text):
            continue
        kind = "archive" if snapshot.role(log.path) is Role.ARCHIVE else "log"
        for section in split_sections(log):
            if section.is_evidence:
                yield _section_hit(kind, section)


def _past_hits(workspace: Workspace, snapshot: Snapshot) -> Iterator[Hit]:
    """Yield the entries and log sections that only git history has."""
    from memgit.history.past_logs import PastLogs, sections_of
    from memgit.history.removals import departed_entries
    from memgit.history.timeline import Timeline

    repo = workspace.require_repo()
    if repo.commit_id("HEAD") is None:
        return
    timeline = Timeline(repo, snapshot.layout)

    present_ids = {entry.id for entry in snapshot.entries()}
    for commit, entry in departed_entries(timeline, "HEAD"):
        if entry.id not in present_ids:
            yield replace(_entry_hit("removed", entry), line=None, commit=commit.id)

    present_files = {log.file for log in snapshot.logs()}
    for log in PastLogs(timeline, "HEAD").every_log():
        if log.file not in present_files:
            for section in sections_of(log):
                yield _section_hit("deleted-log", section)


def _entry_hit(kind: str, entry: Entry) -> Hit:
    return Hit(kind, entry.id, entry.path, entry.line, entry.text, entry.sources)


def _section_hit(kind: str, section: Section) -> Hit:
    return Hit(kind, str(section.ref), section.log.path, section.line, section.text)


def _shown_text(hit: Hit, query: str) -> str:
    """An entry is shown whole, and a section or a note by its best line."""
    if hit.kind in ("entry", "topic", "removed"):
        return hit.text
    # Hide first: one line of a secret that spans several would not be recognised.
    return _best_line(hide_secrets(hit.text), query).lstrip("-*+ ")


def _best_line(text: str, query: str) -> str:
    lines = text.split("\n")
    for line in lines:
        if query.casefold().strip() in line.casefold():
            return line.strip()
    supporting = supporting_lines(query, text)
    return supporting[0] if supporting else lines[0]
