"""Text from outside, such as a web page or a mail, which a host wraps in markers."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from memgit.patterns import lazy_pattern

if TYPE_CHECKING:
    from memgit.formats.logs import Section

# OpenClaw's <<<EXTERNAL_UNTRUSTED_CONTENT id="a1">>> and Hermes' <untrusted_tool_result source="web">, and their kin.
_MARKER = lazy_pattern(
    r"(?:<<<\s?(?:(?P<end>END_)|BEGIN_)?(?P<banner>(?:[A-Z]+_)?UNTRUSTED(?:_[A-Z]+)+)"
    r"|<(?P<slash>/)?(?P<tag>(?i:(?:[a-z]+[-_])?untrusted(?:[-_][a-z]+)+))(?=[\s>]))"
    r"(?: id=\\?[\"']?(?P<id>[\w-]+))?[^<>`\n]{0,200}>{0,3}"
)
_CACHED_TEXTS = 16


class _Marker(NamedTuple):
    name: str
    id: str | None
    closes: bool
    line: int


def untrusted_lines(text: str) -> frozenset[int]:
    """Return the numbers, from 1, of the lines with or between markers. One that is never closed runs to the end."""
    closed, first_unclosed = _find_spans(text)
    if first_unclosed is None:
        return closed
    return closed.union(range(first_unclosed, text.count("\n") + 2))


def enclosed_lines(text: str) -> frozenset[int]:
    """Return those of the `untrusted_lines` whose marker is closed."""
    closed, _ = _find_spans(text)
    return closed


def trusted_text(text: str) -> str:
    """Return `text` with its untrusted lines left empty."""
    untrusted = untrusted_lines(text)
    if not untrusted:
        return text
    return "\n".join("" if number in untrusted else line for number, line in enumerate(text.split("\n"), 1))


def untrusted_text(text: str) -> str:
    """Return the lines that `trusted_text` leaves out."""
    untrusted = untrusted_lines(text)
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number in untrusted)


def untrusted_section_lines(section: "Section") -> set[int]:
    """Return the section's untrusted lines, numbered as `section.line` is, wherever in its log the marker opened."""
    closed, first_unclosed = _find_spans(section.log.text)
    numbers = set()
    for number in range(section.line, section.line + section.text.count("\n") + 1):
        in_log = number - section.log.line + 1
        if in_log in closed or (first_unclosed is not None and in_log >= first_unclosed):
            numbers.add(number)
    return numbers


def without_untrusted(section: "Section") -> "Section":
    """Return the section with the untrusted lines of its body left empty, so that the others keep their numbers."""
    untrusted = untrusted_section_lines(section)
    if not untrusted:
        return section
    lines = section.text.split("\n")
    body_line = section.line + len(lines) - len(section.body.split("\n")) if section.body else section.line + len(lines)
    kept = []
    for number, line in enumerate(lines, section.line):
        kept.append("" if number in untrusted and number >= body_line else line)
    return section._replace(text="\n".join(kept))


@lru_cache(maxsize=_CACHED_TEXTS)
def _find_spans(text: str) -> tuple[frozenset[int], int | None]:
    """Return the lines from each marker to the one that closes it, and the line of the first that none closes."""
    markers = _find_markers(text)
    ids_closed = {marker.id for marker in markers if marker.closes and marker.id}
    closed: set[int] = set()
    opener = None
    depth = 0
    for marker in markers:
        if opener is None:
            if not marker.closes:
                opener, depth = marker, 1
        elif opener.id in ids_closed:
            # The id is random, so that the text inside cannot close the marker.
            if marker.closes and marker.id == opener.id:
                depth = 0
        elif marker.name == opener.name and not (opener.id and marker.id):
            depth += -1 if marker.closes else 1
        if opener and depth == 0:
            closed.update(range(opener.line, marker.line + 1))
            opener = None
    return frozenset(closed), opener.line if opener else None


def _find_markers(text: str) -> list[_Marker]:
    if "untrusted" not in text.lower():
        return []
    markers = []
    for number, line in enumerate(text.split("\n"), 1):
        for match in _MARKER.finditer(line):
            # Alone in a code span, a marker is only spoken of.
            if line.endswith("`", 0, match.start()) and line.startswith("`", match.end()):
                continue
            closes = bool(match["end"] or match["slash"])
            markers.append(_Marker(match["banner"] or match["tag"], match["id"], closes, number))
    return markers
