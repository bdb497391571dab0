"""Following an entry back through its wordings, to the conversations and turns that it came from."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from memgit.conversations.turns import Speaker, TurnRef
from memgit.history.sources import INFERRED, RECORDED
from memgit.history.turns.library import TurnLibrary
from memgit.history.turns.neighbours import Neighbours
from memgit.history.turns.wordings import Stamp, Wording
from memgit.text.search_terms import search_terms, telling_terms
from memgit.text.subjects import bare_text
from memgit.text.support import has_words_of
from memgit.text.tokens import is_value

if TYPE_CHECKING:
    from memgit.history.turns.reports import Report
    from memgit.history.turns.searching import TurnSearch

# `--today` sets a commit's time, and the clocks of two machines differ.
_CLOCK_SLACK = timedelta(days=1)
_MAX_NEWS_TERMS = 2
_MAX_ORIGINS = 3


class Found(NamedTuple):
    """A ref without a turn says only which conversation it was."""

    ref: TurnRef
    speaker: Speaker
    basis: str


def latest_time(wording: Wording) -> datetime | None:
    """Return the time after which no turn can be its origin."""
    return datetime.fromtimestamp(wording.time, UTC) + _CLOCK_SLACK if wording.time is not None else None


def settled_time(wording: Wording) -> datetime | None:
    """Return the time by which it had been written, if the clocks are right. A commit's time has whole seconds."""
    return datetime.fromtimestamp(wording.time + 1, UTC) if wording.time is not None else None


def trace(
    library: TurnLibrary, neighbours: Neighbours, text: str, tags: Sequence[TurnRef], wordings: Sequence[Wording]
) -> list[Found]:
    """Return an entry's origins, best first. `wordings` are newest first."""
    found = [Found(ref, Speaker.UNKNOWN, RECORDED) for ref in tags]
    if any(ref.turn for ref in tags):
        return found
    for wording in wordings:
        of_wording = _Trace(library, neighbours, text, tags, wording).origins()
        found += of_wording
        earlier = wording.earlier_text
        # What was only added to keeps its own origin.
        is_whole = earlier is None or earlier.rstrip(".") not in text
        if (is_whole and any(one.ref.turn for one in of_wording)) or _overturned(text, wording):
            break

    with_turns = {one.ref.whole for one in found if one.ref.turn}
    unique = {one.ref: one for one in found if one.ref not in with_turns}
    origins = sorted(unique.values(), key=lambda one: not one.ref.turn)[: _MAX_ORIGINS + len(tags)]
    return origins + _behind_model(library, text, origins, wordings)


def _behind_model(
    library: TurnLibrary, text: str, origins: Sequence[Found], wordings: Sequence[Wording]
) -> list[Found]:
    """Look further back if the conversations that wrote the entry show nobody but the model saying it."""

    def is_models(one: Found) -> bool:
        return one.speaker is Speaker.MODEL if one.ref.turn else library.has(one.ref.conversation)

    if not (origins and wordings and all(map(is_models, origins))):
        return []
    from memgit.history.turns.retold import find_retold

    result = find_retold(library, text, settled_time(wordings[0]), {one.ref.conversation for one in origins})
    return [Found(result.ref, result.speaker, INFERRED)] if result else []


class _Trace:
    """One wording of an entry."""

    def __init__(
        self, library: TurnLibrary, neighbours: Neighbours, text: str, tags: Sequence[TurnRef], wording: Wording
    ) -> None:
        self._library = library
        self._neighbours = neighbours
        self._text = text
        self._wording = wording
        self._cited = list(dict.fromkeys([*tags, *wording.cited]))
        self._added = _added_terms(text, wording)
        then = wording.text
        self._is_same_fact = text in then or then.rstrip(".") in text or has_words_of(then, text)

    def origins(self) -> list[Found]:
        wording = self._wording
        if not self._is_same_fact:
            # What was recorded for quite other words says only where to look.
            cited = [one for ref in self._cited for one in self._turns(ref.conversation, RECORDED)]
            return cited if self._cited else self._inferred()
        if wording.turn and wording.turn.ref.turn:
            return self._from_trailer(Found(wording.turn.ref, wording.turn.speaker, RECORDED))
        if self._cited and not wording.is_adopted:
            return [one for ref in self._cited for one in self._within(ref)]
        found = self._from_stamp(wording.stamp) if wording.stamp else self._inferred()
        # What a conversation's commit only adopted is older than that conversation.
        return [one for one in found if one.ref.whole not in self._cited or one.basis == RECORDED]

    def _from_trailer(self, recorded: Found) -> list[Found]:
        """A trailer names one turn, and an entry of several sentences may have more."""
        turns = self._turns(recorded.ref.conversation, RECORDED)
        is_among_them = any(one.ref == recorded.ref for one in turns)
        return [recorded, *(one for one in turns if is_among_them and one.ref != recorded.ref)]

    def _within(self, ref: TurnRef) -> list[Found]:
        turns = [] if ref.turn else self._turns(ref.conversation, RECORDED)
        return turns or [Found(ref, Speaker.UNKNOWN, RECORDED)]

    def _from_stamp(self, stamp: Stamp) -> list[Found]:
        """A note that is committed whole may still have lines that later conversations added. Their calls tell."""
        stamped = TurnRef(stamp.conversation)
        if stamp.note_opening and stamp.is_firm:
            turns = self._turns(stamp.conversation, RECORDED)
            return turns or self._turns(stamp.conversation, RECORDED, stamp.note_opening) or self._within(stamped)

        is_readable = self._library.has(stamp.conversation)
        if is_readable and self._search(stamp.conversation, self._text).write:
            # Once resumed, it may have written the note again, with what another conversation had changed meanwhile.
            turns = self._turns(stamp.conversation, RECORDED)
            if not turns and not stamp.is_firm:
                turns = self._inferred()
            return turns or [Found(stamped, Speaker.UNKNOWN, RECORDED)]
        write = self._search(None, self._text).write if self._library.has() else None
        if stamp.is_firm and write is None:
            return self._within(stamped)
        inferred = [one._replace(basis=RECORDED) if one.ref.whole == stamped else one for one in self._inferred()]
        # With the stamped conversation gone, that call may just have written the whole note again.
        return inferred or (self._within(stamped) if stamp.is_firm and not is_readable else [])

    def _inferred(self) -> list[Found]:
        return [] if self._wording.is_cut else self._turns(None, INFERRED)

    def _turns(self, conversation: str | None, basis: str, other_text: str = "") -> list[Found]:
        if not self._library.has(conversation):
            return []
        is_narrowed = conversation is not None
        search = self._search(conversation, other_text or self._text, other_text)
        likely = frozenset() if is_narrowed or search.write else self._likely_conversations()
        reports = search.reports(likely, is_narrowed=is_narrowed)
        if not reports and not other_text and self._is_same_fact and self._text not in self._wording.text:
            # An earlier wording is likely to be nearer to the words of its origin.
            reports = self._search(conversation, self._wording.text).reports(likely, is_narrowed=is_narrowed)
        if not other_text and not self._explain_change(reports):
            return []
        return [Found(report.turn.ref, report.speaker, basis) for report in reports]

    def _likely_conversations(self) -> frozenset[str]:
        wording = self._wording
        return self._neighbours.agree_on(wording.batch.texts_beside(wording.entry_id), settled_time(wording))

    def _explain_change(self, reports: "Sequence[Report]") -> bool:
        """A turn that has only what the entry said already is the origin of an earlier wording."""
        return self._wording.earlier_text is None or any(self._added & report.said for report in reports)

    def _search(self, conversation: str | None, text: str, written: str = "") -> "TurnSearch":
        from memgit.history.turns.searching import Query, TurnSearch

        wording = self._wording
        committed = datetime.fromtimestamp(wording.time, UTC) if wording.time is not None else None
        is_small_change = wording.earlier_text is not None and len(self._added) <= _MAX_NEWS_TERMS
        news = self._added if is_small_change else frozenset()
        query = Query(text, written or wording.text, committed, settled_time(wording), latest_time(wording), news)
        return TurnSearch(self._library, query, conversation)


def _added_terms(text: str, wording: Wording) -> frozenset[str]:
    """Return the terms that a wording brought, and that the entry still has."""
    kept = frozenset(telling_terms(bare_text(text))).intersection(search_terms(wording.text))
    return kept.difference(search_terms(wording.earlier_text or ""))


def _overturned(text: str, wording: Wording) -> bool:
    """Once a value or the sense has changed, the evidence for what was said before is no evidence for this."""
    if wording.earlier_text is None:
        return False
    from memgit.text.relations import Relation, compare

    dropped = set(search_terms(bare_text(wording.earlier_text))).difference(search_terms(wording.text))
    has_new_value = any(map(is_value, dropped)) and any(map(is_value, _added_terms(text, wording)))
    return has_new_value or compare(wording.earlier_text, wording.text) is Relation.CONFLICT
