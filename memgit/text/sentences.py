"""Cutting an entry into its sentences, and finding them again in its lines."""

import re
from collections.abc import Iterator

from memgit.formats.entries import FENCE, MARKER, read_stamp
from memgit.patterns import lazy_pattern

# The space after a full stop, which may stand inside emphasis, quotes or brackets. "e.g." and "i.e." end nothing.
SENTENCE_END = lazy_pattern(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?:(?<=[.!?])|(?<=[.!?][*_\"”)])|(?<=[.!?]\*\*))\s+")
_SEMICOLON_OR_ASIDE = lazy_pattern(r'`[^`]*`|\([^()]*\)|\[[^\[\]]*\]|"[^"]*"|(?P<semicolon>;)\s+')
_BEFORE_SENTENCE = lazy_pattern(r"(?:(?:^|\n)[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?|[.!?\]][*_\"”)]*\s+)\Z")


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
            yield from filter(None, SENTENCE_END.split(line.strip()))


def split_statements(text: str) -> Iterator[str]:
    """Split at semicolons too, with which terse memory joins unrelated things, unless in code, brackets or quotes."""
    for sentence in split_sentences(text):
        start = 0
        for match in _SEMICOLON_OR_ASIDE.finditer(sentence):
            if match["semicolon"]:
                yield sentence[start : match.end("semicolon")]
                start = match.end()
        yield sentence[start:]


def locate_sentence(sentence: str, raw: str) -> re.Match[str] | None:
    """Find a sentence, however it is wrapped. Its words may also be quoted in another, or end one."""
    words = map(re.escape, sentence.split())
    matches = list(re.finditer(r"\s+".join(words), raw))
    for match in matches:
        if _BEFORE_SENTENCE.search(raw, 0, match.start()):
            return match
    return matches[0] if matches else None
