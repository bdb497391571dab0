"""What the record of a conversation has to answer, whether it is a file or some rows of a database."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from memgit.conversations.settings import ConversationSettings
from memgit.conversations.turns import Turn
from memgit.model import Finding
from memgit.store.layouts import Layout


class Row(NamedTuple):
    """The row at `position`. It may hold no turn. Reading goes on from `end`."""

    position: int
    end: int
    turns: Sequence[Turn]


class Transcript(Protocol):
    """A row is read by itself, so a tool's result may lack the `tool` and `target` that only its call has.

    What cannot be read, as in a locked database, is left out and told to `Owner.problems`.
    """

    @property
    def conversation(self) -> str:
        """A conversation with subagents has several transcripts."""

    @property
    def path(self) -> str:
        """With `conversation`, this tells it from all others."""

    @property
    def version(self) -> str:
        """Changes whenever the rows do. It is known without reading them."""

    def rows(self, start: int = 0) -> Iterator[Row]:
        """Yield the rows from a position on, in order. One that is still being written is left for later."""

    def last_rows(self, max_bytes: int) -> Iterator[Row]:
        """Yield, in order, as many of the last rows as take about so much room."""

    def turns_among(self, ids: Collection[str]) -> set[str]:
        """Return those of the ids whose turns it is sure to have."""


def _unremembered(name: str, function: Callable[..., Any], calls: Sequence[Sequence[str]]) -> list[Any]:
    return [function(*arguments) for arguments in calls]


class Owner(NamedTuple):
    """The store whose conversations are wanted."""

    root: Path
    layout: Layout
    env: Mapping[str, str]
    git_dir: Path | None
    """The one that its work trees share."""
    problems: list[Finding]
    settings: ConversationSettings = ConversationSettings()
    results_of: Callable[[str, Callable[..., Any], Sequence[Sequence[str]]], list[Any]] = _unremembered
    """`Index.results_of`, which spares opening every transcript again to learn whose it is."""
