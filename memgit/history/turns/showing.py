"""A turn as `source` shows it: with a little context, without secrets, and never at great length."""

from collections.abc import Sequence
from dataclasses import replace

from memgit.conversations.hiding import hide_credentials
from memgit.conversations.turns import Turn, TurnRef
from memgit.history.evidence.conversations import TurnPassage
from memgit.history.turns.library import TurnLibrary

_CONTEXT_TURNS = 2
_OPENING_TURNS = 20
_MAX_NAMED_CHARS = 4000
_MAX_CONTEXT_CHARS = 400
_MAX_TARGET_CHARS = 300


def show_turn(library: TurnLibrary, ref: TurnRef, lines: Sequence[str] = ()) -> list[TurnPassage]:
    """Return the named turn and then its neighbours, or [] if it cannot be read. A long one is cut around `lines`.

    Of a whole conversation, the opening is shown.
    """
    exchange = library.find(ref, _CONTEXT_TURNS if ref.turn else _OPENING_TURNS - 1)
    if exchange is None:
        return []
    passages = [_passage(turn, exchange.path, None, lines) for turn in exchange.named]
    passages += [_passage(turn, exchange.path, "before") for turn in exchange.before]
    return passages + [_passage(turn, exchange.path, "after") for turn in exchange.after]


def _passage(turn: Turn, path: str, context: str | None, lines: Sequence[str] = ()) -> TurnPassage:
    text = _cut(turn.text, _MAX_CONTEXT_CHARS if context else _MAX_NAMED_CHARS, lines)
    shortened = turn._replace(text=text, target=_cut(turn.target, _MAX_TARGET_CHARS))
    return replace(TurnPassage.of(shortened, path), context=context)


def _cut(text: str, max_chars: int, lines: Sequence[str] = ()) -> str:
    """A secret that is cut is no longer found, so they are hidden first."""
    text = hide_credentials(text)
    if len(text) <= max_chars:
        return text
    # The longest line is the least likely to be elsewhere too.
    wanted = max(text.find(max(lines, key=len, default="")), 0)
    start = min(max(wanted - max_chars // 2, 0), len(text) - max_chars)
    end = start + max_chars
    opening = f"[{start:,} characters left out] " if start else ""
    closing = f" [{len(text) - end:,} characters left out]" if end < len(text) else ""
    return f"{opening}{text[start:end]}{closing}"
