"""Which sentences of an entry came from which turn. One paragraph may hold the user's fact and a web page's order."""

from collections.abc import Sequence
from typing import TypeVar

from memgit.history.provenance import Origin
from memgit.text.search_terms import search_terms
from memgit.text.sentences import split_sentences
from memgit.text.support import has_words_of

SomeOrigin = TypeVar("SomeOrigin", bound=Origin)


def origin_of_sentence(sentence: str, origins: Sequence[SomeOrigin]) -> SomeOrigin | None:
    """Return the one of an entry's origins whose lines have most of the sentence, if any has its words."""
    wanted = set(search_terms(sentence))
    saying = [origin for origin in origins if has_words_of("\n".join(origin.lines), sentence)]
    return max(saying, key=lambda origin: len(wanted.intersection(search_terms("\n".join(origin.lines)))), default=None)


def sentences_by_origin(text: str, origins: Sequence[Origin]) -> dict[str, Origin]:
    """Leave out a sentence that no origin has."""
    found = {sentence: origin_of_sentence(sentence, origins) for sentence in split_sentences(text)}
    return {sentence: origin for sentence, origin in found.items() if origin}
