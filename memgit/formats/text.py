"""Turning bytes into text and back without changing any of them."""

import codecs
import re
from collections import Counter
from typing import NamedTuple

from memgit.errors import RefusedError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    # The first of these begins as the mark of UTF-16 does.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# How much of a file without a byte order mark is looked at to tell whether it is UTF-16.
_SNIFFED_BYTES = 256
_LEGACY_CODEC = "ascii"
"""Stands for an encoding that is not read: its other bytes are carried as surrogates, and none can be added."""
# The start of a character of several bytes.
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


class Encoding(NamedTuple):
    """How a file was saved."""

    codec: str = "utf-8"
    mark: bytes = b""
    """The byte order mark, if the file has one."""
    newline: str = "\n"
    """The ending that most lines have, and that new lines get."""
    is_cr: bool = False
    """Lines end in a lone CR on disk, and in LF in the text."""

    @property
    def is_legacy(self) -> bool:
        return self.codec == _LEGACY_CODEC

    def encode(self, text: str, path: str) -> bytes:
        """Raises `RefusedError` if the codec cannot hold `text`. `path` is for its message."""
        if self.is_cr:
            text = text.replace("\n", "\r")
        try:
            return self.mark + text.encode(self.codec, "surrogateescape")
        except UnicodeEncodeError as error:
            if self.is_legacy:
                from memgit.formats.legacy import legacy_error

                raise legacy_error(path) from None
            raise RefusedError(
                "encoding",
                f"{path} is saved as {self.codec}, which cannot hold {text[error.start]!a}; nothing changed",
                f"save it as UTF-8, for example with `iconv -f {self.codec} -t utf-8`",
            ) from None


def decode(data: bytes) -> tuple[str, Encoding]:
    """Return the text, line endings intact, and the encoding that turns it back into `data`.

    Bytes that fit no encoding are carried as surrogates, so this never fails.
    """
    mark, codec = _detect_codec(data)
    try:
        text = data[len(mark) :].decode(codec)
    except UnicodeDecodeError:
        if codec.startswith(("utf-16", "utf-32")):
            # It was not that after all, so what looked like its mark is part of the text.
            mark = b""
        if codec != _LEGACY_CODEC:
            codec = "utf-8"
        text = data[len(mark) :].decode(codec, "surrogateescape")
    if "\r" not in text:
        return text, Encoding(codec, mark)
    if "\n" not in text:
        return text.replace("\r", "\n"), Encoding(codec, mark, is_cr=True)
    is_crlf = text.count("\r\n") * 2 > text.count("\n")
    return text, Encoding(codec, mark, "\r\n" if is_crlf else "\n")


def plain_text(data: bytes | None) -> str:
    """Return the text with LF line endings, for reading only."""
    text = decode(data)[0] if data else ""
    return text.replace("\r\n", "\n") if "\r" in text else text


def is_unreadable(data: bytes | None) -> bool:
    """Whether a file is in a legacy encoding, so that its text is garbled."""
    return bool(data) and _detect_codec(data or b"")[1] == _LEGACY_CODEC


def require_readable(data: bytes | None, path: str) -> None:
    """Raise `RefusedError` for a file in a legacy encoding."""
    if is_unreadable(data):
        from memgit.formats.legacy import legacy_error

        raise legacy_error(path, data or b"")


def split_lines(text: str) -> list[str]:
    """Split after each LF. Unlike `str.splitlines`, a form feed or U+2028 ends no line, as in git."""
    *ended, last = text.split("\n")
    lines = [line + "\n" for line in ended]
    if last:
        lines.append(last)
    return lines


def split_at_any_ending(text: str) -> list[str]:
    """Split as `split_lines` does, and after a lone CR too."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def append_text(data: bytes | None, addition: str, path: str, *, gap: bool = False) -> bytes:
    """Append LF-ended lines in the file's own encoding, after a blank line if `gap` is set."""
    text, encoding = decode(data or b"")
    if text and not text.endswith("\n"):
        text += encoding.newline
    if gap and text.strip() and not text.endswith(("\n\n", "\n\r\n")):
        text += encoding.newline
    return encoding.encode(text + addition.replace("\n", encoding.newline), path)


def count_lines(*texts: str) -> Counter[str]:
    """Count the lines that are not blank, without the space around them."""
    lines: Counter[str] = Counter()
    for text in texts:
        lines.update(map(str.strip, text.split("\n")))
    del lines[""]
    return lines


def _detect_codec(data: bytes) -> tuple[bytes, str]:
    """Return the byte order mark, which may be empty, and the codec."""
    for mark, codec in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, codec
    return b"", _guess_codec(data)


def _guess_codec(data: bytes) -> str:
    # In UTF-16 one byte of each ASCII character is zero: the second, if it is little-endian.
    head = data[:_SNIFFED_BYTES]
    is_utf16 = len(head) >= 4 and head.count(0) > len(head) / 3
    if is_utf16:
        is_little_endian = head[1::2].count(0) > head[::2].count(0)
        return "utf-16-le" if is_little_endian else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        from memgit.formats.legacy import is_legacy

        if is_legacy(data):
            return _LEGACY_CODEC
        # UTF-8 with one stray byte must not be reread as cp1252, which would garble the rest.
        return "utf-8" if _UTF8_SEQUENCE.search(data) else "cp1252"
    return "utf-8"
