"""Cutting a turn down to the part that an entry came from, without its secrets."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from memgit.conversations.excerpts import Excerpt, Piece
from memgit.conversations.hiding import hide_credentials
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.untrusted import untrusted_lines
from memgit.patterns import lazy_pattern
from memgit.text.skimming import skim
from memgit.text.subjects import bare_text
from memgit.text.support.lines import plain_terms

# Of a tool's name or target. A command may hold a whole file.
_MAX_LABEL_CHARS = 500
_MAX_WHOLE_CHARS = 400
_MAX_PIECE_CHARS = 240
_MAX_SUPPORTING_PIECES = 4
_MAX_ARRIVING_PIECES = 500
_MAX_CANDIDATES = 64

# As much as fits in a piece: all that is left, or up to the end of a sentence, or of a word, or anywhere.
# Stored excerpts are merged by the numbers of their pieces, so this must not follow `text/sentences.py` or change.
_PIECE = lazy_pattern(
    rf".{{1,{_MAX_PIECE_CHARS}}}$|.{{1,{_MAX_PIECE_CHARS}}}(?:[.!?] |。|\\n)"
    rf"|.{{1,{_MAX_PIECE_CHARS}}}\s|.{{1,{_MAX_PIECE_CHARS}}}"
)


def cut_excerpt(turn: Turn, claim: str, allowed_secrets: Collection[str]) -> Excerpt:
    """Keep a short turn whole, and of a long one the pieces that have the claim's words."""
    pieces, untrusted = _cut_up(turn.text, frozenset(allowed_secrets))
    kept = []
    for number in _choose(pieces, claim):
        text = pieces[number]
        # Without its markers, a pasted mail would read as the user's own words.
        if number in untrusted and turn.speaker is not Speaker.TOOL:
            text = f"<untrusted_text>\n{text}\n</untrusted_text>"
        kept.append(Piece(number, text))
    tool, target = _as_label(turn.tool, allowed_secrets), _as_label(turn.target, allowed_secrets)
    return Excerpt(turn.id, turn.speaker, tool, target, turn.at, tuple(kept), len(pieces))


def as_arrived(excerpt: Excerpt, allowed_secrets: Collection[str]) -> Excerpt:
    """Hold an excerpt from a remote to the rules for one that is cut here."""
    pieces = []
    for number, text in excerpt.pieces[:_MAX_ARRIVING_PIECES]:
        pieces.append(Piece(number, hide_credentials(text, allowed_secrets)[:_MAX_WHOLE_CHARS]))
    tool, target = _as_label(excerpt.tool, allowed_secrets), _as_label(excerpt.target, allowed_secrets)
    return excerpt._replace(tool=tool, target=target, pieces=tuple(pieces))


def _as_label(text: str, allowed_secrets: Collection[str]) -> str:
    return hide_credentials(text, allowed_secrets)[:_MAX_LABEL_CHARS]


@lru_cache(maxsize=4)
def _cut_up(text: str, allowed_secrets: frozenset[str]) -> tuple[list[str], set[int]]:
    """Return the pieces, and the numbers of the untrusted ones. Secrets go first, since half of one is not found."""
    text = hide_credentials(text, allowed_secrets)
    if len(text) <= _MAX_WHOLE_CHARS:
        return [text], set()
    marked = untrusted_lines(text)
    pieces: list[str] = []
    untrusted = set()
    for line_number, line in enumerate(text.split("\n"), 1):
        for piece in _split_line(line):
            if line_number in marked:
                untrusted.add(len(pieces))
            pieces.append(piece)
    return pieces, untrusted


def _split_line(line: str) -> Iterator[str]:
    for piece in _PIECE.findall(line):
        if piece.strip():
            yield piece.rstrip()


def _choose(pieces: Sequence[str], claim: str) -> list[int]:
    """Take the best piece with its neighbours, which may hold a "not", and then those that add terms of the claim."""
    uncovered = set(plain_terms(bare_text(claim)))
    candidates = skim(pieces, claim, _MAX_CANDIDATES)

    def gain(number: int) -> int:
        return len(plain_terms(pieces[number]) & uncovered)

    if not candidates:
        return []
    best = max(candidates, key=gain)
    candidates.sort(key=lambda number: abs(number - best))
    chosen = [number for number in (best - 1, best, best + 1) if 0 <= number < len(pieces)]
    for _ in range(_MAX_SUPPORTING_PIECES - 1):
        for number in chosen:
            uncovered -= plain_terms(pieces[number])
        further = max(candidates, key=gain)
        if not gain(further):
            break
        chosen.append(further)
    return sorted(chosen)
