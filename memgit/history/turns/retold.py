"""Finding the page behind words that the model carried into a later conversation.

Memory is loaded into every conversation, unseen in the transcript. So when the model rewords an entry, or moves it to
another note, it seems to be the first to say it.
"""

from collections.abc import Collection
from datetime import datetime

from memgit.conversations.turns import Speaker, Turn
from memgit.history.turns.deciding import claim_of
from memgit.history.turns.library import Scope, TurnLibrary
from memgit.history.turns.reports import Claim

_BEST_TURNS = 4
_MIN_TERMS = 3
_MIN_SHARE = 0.85
_MIN_SHARE_WITH_KEYS = 0.65


def find_retold(library: TurnLibrary, text: str, until: datetime | None, searched: Collection[str]) -> Turn | None:
    """Return a tool's result that says it, outside the conversations in `searched`, unless the user said it too."""
    claim = Claim.unweighted(claim_of(text))
    if len(claim.terms) < _MIN_TERMS:
        return None

    def first_by(speaker: Speaker) -> Turn | None:
        ranking = library.rank(claim.terms, Scope(speakers=frozenset([speaker]), until=until), _BEST_TURNS)
        others = (turn for turn, _ in ranking.matches if turn.conversation not in searched)
        return next((turn for turn in others if _says(turn, claim)), None)

    result = first_by(Speaker.TOOL)
    return result if result and not first_by(Speaker.USER) else None


def _says(turn: Turn, claim: Claim) -> bool:
    said = claim.said_in(turn.text)
    least_share = _MIN_SHARE_WITH_KEYS if claim.keys else _MIN_SHARE
    return said >= claim.keys and claim.share(said, claim.terms) >= least_share
