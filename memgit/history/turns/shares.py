"""Which sentences of an entry came from which turn. One paragraph may hold the user's fact and a web page's order."""

from collections.abc import Sequence
from typing import TypeVar

from memgit.conversations.turns import Speaker
from memgit.history.provenance import Origin, TurnOrigin
from memgit.text.search_terms import search_terms
from memgit.text.sentences import split_statements
from memgit.text.support import has_words_of

SomeOrigin = TypeVar("SomeOrigin", bound=Origin)


def origin_of_sentence(sentence: str, origins: Sequence[SomeOrigin]) -> SomeOrigin | None:
    """Return the one of an entry's origins whose lines have most of the sentence, if any has its words."""
    wanted = set(search_terms(sentence))
    saying = [origin for origin in origins if has_words_of("\n".join(origin.lines), sentence)]
    # The model only passes on what another turn says too.
    saying = [origin for origin in saying if not _is_models(origin)] or saying
    return max(saying, key=lambda origin: len(wanted.intersection(search_terms("\n".join(origin.lines)))), default=None)


def sentences_by_origin(text: str, origins: Sequence[Origin]) -> dict[str, Origin]:
    """Leave out a sentence that no origin has."""
    found = {sentence: origin_of_sentence(sentence, origins) for sentence in split_statements(text)}
    return {sentence: origin for sentence, origin in found.items() if origin}


def _is_models(origin: Origin) -> bool:
    return isinstance(origin, TurnOrigin) and origin.speaker == Speaker.MODEL
