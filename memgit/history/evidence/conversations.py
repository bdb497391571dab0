"""`conversation:ID#TURN`: a message in the records of a host."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from memgit.conversations.turns import Turn, read_turn_ref
from memgit.errors import NotFoundError
from memgit.formats.refs import KindValueRef, Ref
from memgit.history.evidence.kind import Passage, Places
from memgit.history.evidence.outside import OutsideEvidence
from memgit.remedies import Command, Remedy

if TYPE_CHECKING:
    from memgit.history.turns.library import Exchange


@dataclass(frozen=True, kw_only=True)
class TurnPassage(Passage):
    """For a tool's result, `target` is the file, URL or command that the `tool` was given."""

    speaker: str
    tool: str | None
    target: str | None
    context: str | None = None
    """`before` or `after`, for a turn that is only shown beside the one that was asked for."""

    @classmethod
    def of(cls, turn: Turn, path: str) -> "TurnPassage":
        return cls(
            ref=str(turn.ref),
            heading=turn.heading,
            path=path,
            line=1,
            commit=None,
            text=turn.text,
            day=turn.day,
            speaker=turn.speaker.value,
            tool=turn.tool or None,
            target=turn.shown_target or None,
        )


class ConversationTurns(OutsideEvidence):
    """The host may delete a conversation, and another machine never has it, so a ref to one is never missing."""

    # What compares an entry with a turn asks `history/turns/` for it, so that private text gets nowhere by default.
    can_support = False

    def owns(self, ref: Ref) -> bool:
        return read_turn_ref(ref) is not None

    def passages(self, ref: KindValueRef, places: Places) -> list[Passage]:
        exchange = _find(ref, places)
        return [TurnPassage.of(turn, exchange.path) for turn in exchange.named] if exchange else []

    def explain_missing(self, ref: KindValueRef, places: Places) -> NotFoundError:
        turn_ref = read_turn_ref(ref)
        library = places.find_turns(places.snapshot) if places.find_turns else None
        if library and not library.owner.settings.read:
            message = f"{ref} was not looked for, since this store reads no conversations"
            return NotFoundError("source-outside", message, "see `read` under [conversations] in .memgit/config.toml")
        if turn_ref and turn_ref.turn and library and library.find(turn_ref.whole):
            hint = Remedy(Command("memgit", "source", str(turn_ref.whole)), " shows the first turns that are there")
            return NotFoundError("source-missing", f"{turn_ref.whole} has no turn {turn_ref.turn}", hint)
        if library and library.owner.problems:
            message = f"{ref} is not among those of this store's conversations that could be read"
            return NotFoundError("source-outside", message, "see the warning, or the findings of `memgit verify`")
        message = f"{ref} is not among this store's conversations on this machine"
        hint_outside = "your agent may have deleted it; if it was in another project or elsewhere, look it up there"
        return NotFoundError("source-outside", message, hint_outside)


def _find(ref: KindValueRef, places: Places) -> "Exchange | None":
    turn_ref = read_turn_ref(ref)
    if turn_ref is None or places.find_turns is None:
        return None
    return places.find_turns(places.snapshot).find(turn_ref)
