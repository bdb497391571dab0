"""One message of a conversation, in the same shape for every host, and the refs that name it."""

from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from memgit.conversations.hiding import hide_credentials
from memgit.formats.refs import KindValueRef, Ref, parse_ref
from memgit.messages import excerpt

_KIND = "conversation"
_MAX_HEADING_CHARS = 160


class Speaker(StrEnum):
    USER = "user"
    MODEL = "model"
    TOOL = "tool"
    UNKNOWN = "unknown"


class TurnRef(NamedTuple):
    """Without a `turn`, it names the whole conversation."""

    conversation: str
    turn: str = ""

    def __str__(self) -> str:
        return f"{_KIND}:{self.conversation}#{self.turn}" if self.turn else f"{_KIND}:{self.conversation}"

    @property
    def whole(self) -> "TurnRef":
        return TurnRef(self.conversation)


def read_turn_ref(ref: Ref | str | None) -> TurnRef | None:
    """Return None for a ref of another kind."""
    if isinstance(ref, str):
        ref = parse_ref(ref)
    if not isinstance(ref, KindValueRef) or ref.kind != _KIND:
        return None
    conversation, _, turn = ref.value.partition("#")
    return TurnRef(conversation, turn)


class Turn(NamedTuple):
    """`id` is the host's own. A message with words and a tool call, or with two results, is several turns of one id."""

    conversation: str
    id: str
    speaker: Speaker
    text: str
    at: datetime | None = None
    """With a time zone."""
    tool: str = ""
    target: str = ""
    """The file, URL or command that the tool was given."""
    call: str = ""
    """The id that a tool call shares with its result."""
    is_echo: bool = False
    """It repeats memory or an earlier turn, and so is no evidence."""
    folder: str = ""
    """Where the agent worked, if that is known."""

    @property
    def ref(self) -> TurnRef:
        return TurnRef(self.conversation, self.id)

    @property
    def day(self) -> date | None:
        return self.at.astimezone().date() if self.at else None

    @property
    def seconds(self) -> float:
        """Its time since 1970, for sorting. A turn without one comes first."""
        return self.at.timestamp() if self.at else 0

    @property
    def is_call(self) -> bool:
        """The text of a call is its arguments."""
        return self.speaker is Speaker.MODEL and bool(self.tool)

    @property
    def shown_target(self) -> str:
        return hide_credentials(self.target)

    @property
    def heading(self) -> str:
        """Who spoke, as in "user" or "Read /srv/app/ports.txt"."""
        used = f"{self.tool} {self.shown_target}".strip()
        if len(used) > _MAX_HEADING_CHARS:
            used = excerpt(used, _MAX_HEADING_CHARS)
        if self.is_call:
            return f"{self.speaker} calls {used}"
        return used or str(self.speaker)
