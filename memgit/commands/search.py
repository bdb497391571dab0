"""`search`: ranking entries and evidence, past ones too."""

import heapq
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.outline import ParseLimitError
from memgit.history.index.postings import FileVersion, Pool, Spot
from memgit.secrets import hide_secrets
from memgit.store.diff import DIFFED_ROLES
from memgit.store.layouts import Role
from memgit.store.selection import fold_piece
from memgit.text.ranking import Scores, favouring_complete
from memgit.text.search_terms import search_terms
from memgit.text.support import supporting_lines

if TYPE_CHECKING:
    from memgit.conversations.turns import Turn

# What was thought worth remembering comes before the logs it was drawn from.
_KIND_WEIGHTS = {"entry": 1.5, "topic": 1.3}
_ENTRY_KINDS = ("entry", "topic", "removed")
_VERBATIM_WEIGHT = 2
_READ_FOR_VERBATIM = 50


@dataclass(frozen=True)
class Hit:
    """`kind` is entry, topic, log, archive, recall, removed, deleted-log, deleted-recall or conversation.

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


@dataclass(frozen=True, kw_only=True)
class TurnHit(Hit):
    speaker: str


class _Scored(NamedTuple):
    """These sort by score, and then the newer log first."""

    score: float
    day: date
    spot: Spot


def search(workspace: Workspace, query: str, history: bool, conversations: bool, limit: int | None) -> list[Hit]:
    if not query.strip():
        raise UsageError("empty", "the query is empty", "give a few words")
    searching = _Search(workspace, query, history)
    hits = list(islice(searching.hits(limit), limit))
    if conversations:
        hits += searching.turn_hits(limit)
        hits.sort(key=lambda hit: -hit.score)
    return hits[:limit]


class _Search:
    def __init__(self, workspace: Workspace, query: str, history: bool) -> None:
        self._workspace = workspace
        self._query = query
        self._phrase = fold_piece(query)
        self._wanted = set(search_terms(query))
        self._snapshot = workspace.snapshot()
        self._library = workspace.library(self._snapshot)
        self._live = self._library.live(*DIFFED_ROLES, *self._library.evidence_roles)
        self._head = workspace.require_repo().commit_id("HEAD") if history else None
        self._files = self._live | self._past_files(self._head) if self._head else self._live

    def hits(self, limit: int | None) -> Iterator[Hit]:
        """Yield the hits, best first. Only the first `limit` are sure to be all there are."""
        seen = set()
        for score, _, spot in self._by_terms(limit) or self._by_part_of_word():
            try:
                hit = self._describe(spot)
            except ParseLimitError:
                # A live file can be mended, and a past version cannot.
                if spot.file in self._live:
                    raise
                continue
            if hit is None:
                continue
            # Several past versions of a file may hold much the same.
            key = spot if spot.file in self._live else (hit.ref, hit.kind == "removed" or hit.text)
            if key not in seen:
                seen.add(key)
                yield replace(hit, score=round(score, 3))

    def turn_hits(self, limit: int | None) -> list[TurnHit]:
        """Return the best turns, with scores that compare with those of the other hits."""
        from memgit.history.turns.library import Scope

        count = max(limit, _READ_FOR_VERBATIM) if limit else sys.maxsize
        ranking = self._workspace.turns(self._snapshot).rank(self._wanted, Scope(), count)
        scale = self._scale_of(ranking.rarities) if ranking.matches else 1
        scored = []
        for turn, score in ranking.matches:
            matched = len(self._wanted.intersection(search_terms(turn.text)))
            weight = _VERBATIM_WEIGHT if self._phrase in fold_piece(turn.text) else 1
            scored.append((weight * favouring_complete(scale * score, matched, len(self._wanted)), turn))
        scored.sort(key=lambda pair: -pair[0])
        return [self._describe_turn(turn, score) for score, turn in scored[:limit]]

    def _scale_of(self, rarities: Mapping[str, float]) -> float:
        """A term is far rarer among a million turns than among a few entries, which would put every turn first."""
        in_store = self._library.rank(Pool(self._files), self._wanted, lambda _: ()).rarities
        return math.fsum(in_store.values()) / math.fsum(rarities.values())

    def _describe_turn(self, turn: "Turn", score: float) -> TurnHit:
        from memgit.conversations.cutting import cut_excerpt

        # A web page may be one long line. An excerpt has short ones, and no secrets.
        excerpt = cut_excerpt(turn, self._query, self._snapshot.allowed_secrets())
        line = _best_line("\n".join(piece.text for piece in excerpt.pieces), self._query)
        exchange = self._workspace.turns(self._snapshot).find(turn.ref)
        path = exchange.path if exchange else ""
        return TurnHit(
            "conversation", str(turn.ref), path, None, line, score=round(score, 3), speaker=turn.speaker.value
        )

    def _by_terms(self, limit: int | None) -> list[_Scored]:
        wanted = self._wanted

        def choose(scores: Scores) -> list[int]:
            adjusted = {
                text: favouring_complete(score, scores.matched[text], len(wanted))
                for text, score in scores.by_text.items()
            }
            # Some past passages turn out not to be gone, so it is not known how many are needed.
            if not limit or self._head:
                return list(adjusted)
            best = heapq.nlargest(max(limit, _READ_FOR_VERBATIM), adjusted.values())
            # Its kind's weight may yet lift a passage above the last of these.
            least = min(best, default=0) / max(_KIND_WEIGHTS.values())
            return [text for text, score in adjusted.items() if score >= least]

        ranked = []
        for match in self._library.rank(Pool(self._files), wanted, choose).matches:
            score = favouring_complete(match.score, match.matched, len(wanted))
            for spot in [spot for spot in match.spots if spot.file in self._live] or match.spots[:1]:
                weight = _KIND_WEIGHTS.get(self._kind_of(spot.file), 1)
                ranked.append(_Scored(score * weight, match.day or date.min, spot))
        ranked.sort(reverse=True)
        return sorted(self._favour_verbatim(ranked[:_READ_FOR_VERBATIM]), reverse=True) + ranked[_READ_FOR_VERBATIM:]

    def _favour_verbatim(self, ranked: Sequence[_Scored]) -> Iterator[_Scored]:
        passages = self._library.passages_at([scored.spot for scored in ranked])
        for scored, passage in zip(ranked, passages, strict=True):
            is_verbatim = self._phrase in fold_piece(passage.text)
            yield scored._replace(score=_VERBATIM_WEIGHT * scored.score) if is_verbatim else scored

    def _by_part_of_word(self) -> list[_Scored]:
        """The index knows whole words only, so this reads every file."""
        first_word = self._phrase.partition(" ")[0]
        found = []
        for file in self._files:
            if first_word not in self._library.text(file).casefold():
                continue
            score = _KIND_WEIGHTS.get(self._kind_of(file), 1)
            for position, passage in enumerate(self._library.passages(file)):
                if self._phrase in fold_piece(passage.text):
                    found.append(_Scored(score, passage.day or date.min, Spot(file, position)))
        return sorted(found, reverse=True)

    def _past_files(self, head: str) -> frozenset[FileVersion]:
        from memgit.history.past_evidence import PastEvidence

        timeline = self._workspace.timeline(self._snapshot.layout)
        with_removed = [FileVersion(path, old) for path, old, _ in timeline.removing_changes(head) if old]
        return PastEvidence(timeline, self._library, head).files_by(head).union(with_removed)

    def _kind_of(self, file: FileVersion) -> str:
        role = self._snapshot.role(file.path)
        is_live = file in self._live
        if role not in DIFFED_ROLES:
            return str(role) if is_live else f"deleted-{Role.LOG if role is Role.ARCHIVE else role}"
        if not is_live:
            return "removed"
        return "topic" if role is Role.TOPIC else "entry"

    def _describe(self, spot: Spot) -> Hit | None:
        """Return None for something of the past that is not gone."""
        kind = self._kind_of(spot.file)
        if kind in _ENTRY_KINDS:
            entry = self._library.entries(spot.file)[spot.position]
            hit = Hit(kind, entry.id, entry.path, entry.line, entry.text, entry.sources)
            return self._as_removed(hit) if kind == "removed" else hit
        passage = self._library.passages(spot.file)[spot.position]
        if spot.file not in self._live and passage.text in self._snapshot.text(passage.path):
            return None
        # Hide first: one line of a secret that spans several would not be recognised.
        line = _best_line(hide_secrets(passage.text), self._query).lstrip("-*+ ")
        return Hit(kind, passage.ref, passage.path, passage.line, line)

    def _as_removed(self, hit: Hit) -> Hit | None:
        if self._head is None or hit.ref in self._present_ids:
            return None
        removals = self._workspace.timeline(self._snapshot.layout).removals(self._head, hit.ref)
        return replace(hit, line=None, commit=removals[0]) if removals else None

    @cached_property
    def _present_ids(self) -> set[str]:
        return {entry.id for entry in self._snapshot.entries(*DIFFED_ROLES)}


def _best_line(text: str, query: str) -> str:
    lines = text.split("\n")
    for line in lines:
        if query.casefold().strip() in line.casefold():
            return line.strip()
    supporting = supporting_lines(query, text)
    return supporting[0] if supporting else lines[0]
