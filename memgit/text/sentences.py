"""Cutting an entry or any prose into its sentences, and finding an entry's again in its lines."""

import re
from collections.abc import Iterator

from memgit.formats.entries import FENCE, MARKER, read_stamp
from memgit.patterns import lazy_pattern

_NO_ABBREVIATION = r"(?<!\be\.g\.)(?<!\bi\.e\.)"
# What may stand between a full stop and the space after it: the end of emphasis, quotes or brackets.
_CLOSER = r"[*_\"”)]"
SENTENCE_END = lazy_pattern(rf"{_NO_ABBREVIATION}(?:(?<=[.!?])|(?<=[.!?]{_CLOSER})|(?<=[.!?]\*\*))\s+")
# Chinese and Japanese put no space after a sentence.
_END_IN_PROSE = rf"(?:(?<=[.!?]){_NO_ABBREVIATION}{_CLOSER}*(?=\s)|(?<=[。！？])|$)"
_SENTENCE = lazy_pattern(rf"(?m)\S.*?{_END_IN_PROSE}")
_SHORT_SENTENCE = lazy_pattern(rf"(?m)\S.{{0,400}}?{_END_IN_PROSE}|\S.{{0,400}}(?=\s)|\S{{1,400}}")
_SEMICOLON_OR_ASIDE = lazy_pattern(r'`[^`]*`|\([^()]*\)|\[[^\[\]]*\]|"[^"]*"|(?P<semicolon>;)\s+')
_BEFORE_SENTENCE = lazy_pattern(r"(?:(?:^|\n)[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?|[.!?\]][*_\"”)]*\s+)\Z")


def find_sentences(prose: str) -> Iterator[re.Match[str]]:
    """Yield each sentence with its place. It ends at its mark or with its line, and no Markdown is left out."""
    return _SENTENCE.finditer(prose)


def find_short_sentences(prose: str) -> Iterator[re.Match[str]]:
    """Like `find_sentences`, but cut a long one at a space, since minified text has neither marks nor lines."""
    return _SHORT_SENTENCE.finditer(prose)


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
