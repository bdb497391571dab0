"""Cutting an entry into its sentences."""

from collections.abc import Iterator

from memgit.formats.entries import FENCE, MARKER, read_stamp
from memgit.patterns import lazy_pattern

_SENTENCE_END = lazy_pattern(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?:(?<=[.!?])|(?<=[.!?][*_\"”)])|(?<=[.!?]\*\*))\s+")


def split_sentences(text: str) -> Iterator[str]:
    """Yield the sentences of an entry's text, without markers, its date stamp or fenced code."""
    is_fenced = False
    for line in read_stamp(text).body.split("\n"):
        line = line.lstrip(" \t>")
        if marker := MARKER.match(line):
            line = line[marker.end() :]
        if FENCE.match(line):
            is_fenced = not is_fenced
        elif not is_fenced:
            yield from filter(None, _SENTENCE_END.split(line.strip()))
