"""The text in hosts' records of a conversation, which is untrusted."""

from collections.abc import Callable
from typing import Any

from memgit.formats.json_values import as_list, string_at
from memgit.patterns import lazy_pattern

Hide = Callable[[str], str]
"""Takes the secrets out of a text."""

# A terminal's escape sequence, a control character other than a tab or LF, or a surrogate.
# A pattern that opens with a set of characters is searched for several times as fast.
_UNPRINTABLE = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff](?:(?<=\x1b)\[[0-9;]*[A-Za-z])?")


def safe_text(text: str, max_chars: int, hide: Hide) -> str:
    """Hide secrets, then keep the two ends of a long text: the point is seldom in the middle."""
    text = hide(printable(text)).strip()
    if len(text) <= max_chars:
        return text
    head_chars = max_chars * 2 // 3
    tail_chars = max_chars // 3
    return f"{text[:head_chars]} [...] {text[-tail_chars:]}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def content_text(content: Any) -> str:
    """Return the words of a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    texts = [block if isinstance(block, str) else string_at(block, "text") for block in as_list(content)]
    return "\n".join(filter(None, texts))
