"""Finding secrets in text, and hiding them.

A secret shows by its own shape, as a GitHub token does; by its place in a URL or a command; or by a label, as in
"the password is X". Every string that memgit prints comes through here, so each finder first looks for plain words
that must occur, and most text compiles few patterns or none.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from memgit.model import HeadedText
from memgit.patterns import lazy_pattern
from memgit.secrets.fingerprints import fingerprint_of, is_allowed
from memgit.secrets.labels import find_labels
from memgit.secrets.places import find_placed
from memgit.secrets.seed_phrases import find_seed_phrases
from memgit.secrets.shapes import find_shaped
from memgit.secrets.spans import Span, holds_any, lower_aligned

HIDDEN = "[secret hidden]"

_MIN_TEXT_CHARS = len("pin:1234")
# The backslash that Markdown puts in `ghp\_…`, which JSON doubles.
_ESCAPE = lazy_pattern(r"\\(?=\\?[_*.#!+-])")
_ESCAPES = tuple(f"\\{mark}" for mark in "_*.#!+-")


@dataclass(frozen=True)
class Secret:
    """`line` counts from 1, and `start` is an offset into the text."""

    kind: str
    line: int
    start: int
    value: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """A name for this value that is safe to print and to store."""
        return fingerprint_of(self.value)


def find_secrets(text: str, allowed: Collection[str] = ()) -> list[Secret]:
    """Return the secrets in `text`, in order, except those whose fingerprint is `allowed`."""
    if len(text) < _MIN_TEXT_CHARS:
        return []
    secrets = []
    line = 1
    counted_to = 0
    for whole, parts in _join_overlapping(_find_in_context(text)):
        line += text.count("\n", counted_to, whole.start)
        counted_to = whole.start
        # A fingerprint is slow to make, so none is made while nothing is allowed.
        if not allowed or not is_allowed(text, whole, parts, allowed):
            secrets.append(Secret(whole.kind, line, whole.start, text[whole.start : whole.end]))
    return secrets


def hide_secrets(text: str, allowed: Collection[str] = ()) -> str:
    """Return `text` with each secret replaced. Hide first, then shorten: a cut secret is not found."""
    pieces = []
    position = 0
    for secret in find_secrets(text, allowed):
        pieces.append(text[position : secret.start])
        position = secret.start + len(secret.value)
    pieces.append(text[position:])
    return HIDDEN.join(pieces)


def hide_in_lines(lines: Sequence[str], allowed: Collection[str] = ()) -> list[str]:
    """Hide the secrets in a file's lines. Each line keeps its place and its ending, also inside a secret of many."""
    bare_lines = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    text = "\n".join(bare_lines)
    for secret in reversed(find_secrets(text, allowed)):
        stand_in = HIDDEN + f"\n{HIDDEN}" * secret.value.count("\n")
        text = text[: secret.start] + stand_in + text[secret.start + len(secret.value) :]
    endings = [line[len(bare) :] for line, bare in zip(lines, bare_lines, strict=True)]
    return [hidden + ending for hidden, ending in zip(text.split("\n"), endings, strict=False)]


def hide_in_excerpt(excerpt: str, whole: str) -> str:
    """Hide what only the `whole` text shows to be a secret too, such as a cell under the header "Password"."""
    for secret in find_secrets(whole):
        if "\n" in secret.value and excerpt in secret.value:
            return HIDDEN
        excerpt = excerpt.replace(secret.value, HIDDEN)
    return hide_secrets(excerpt)


def _find_in_context(text: str) -> Iterator[Span]:
    """Search an entry as it stands under its header."""
    above = f"{text.header}\n" if isinstance(text, HeadedText) else ""
    for start, end, kind in _find_past_escapes(above + text):
        if start >= len(above):
            yield Span(start - len(above), end - len(above), kind)


def _find_past_escapes(text: str) -> Iterator[Span]:
    """Search the text as it reads without Markdown's escapes, and yield offsets into the text as it is."""
    if "\\" not in text or not holds_any(text, _ESCAPES):
        yield from _find_spans(text)
        return
    from bisect import bisect_left, bisect_right

    # Where each escape would stand in the text that has none.
    escapes = [match.start() - count for count, match in enumerate(_ESCAPE.finditer(text))]
    for start, end, kind in _find_spans(_ESCAPE.sub("", text)):
        yield Span(start + bisect_right(escapes, start), end + bisect_left(escapes, end), kind)


def _find_spans(text: str) -> Iterator[Span]:
    """Of two finders that report the same span, the earlier names its kind."""
    lowered = lower_aligned(text)
    yield from find_shaped(text, lowered)
    yield from find_placed(text, lowered)
    yield from find_seed_phrases(text, lowered)
    if labels := list(find_labels(text, lowered)):
        from memgit.secrets.labelled import find_labelled

        yield from find_labelled(text, labels)


def _join_overlapping(spans: Iterable[Span]) -> list[tuple[Span, list[Span]]]:
    """Return each run of overlapping spans as one, so that no end is left showing, with the spans that made it."""
    joined: list[tuple[Span, list[Span]]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1][0].end:
            whole, parts = joined.pop()
            parts.append(span)
            joined.append((whole._replace(end=max(whole.end, span.end)), parts))
        else:
            joined.append((span, [span]))
    return joined
