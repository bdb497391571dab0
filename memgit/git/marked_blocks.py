"""memgit's own lines in a file of `.git/info`, which it shares with the user and with other stores."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple


class MarkedBlock(NamedTuple):
    """The lines between two comments in `file`. Installed clones hold the markers, so their wording is fixed.

    An opening marker that has lost its closing one starts no block. Nothing says where our lines end and the
    user's begin, so they all stay.
    """

    file: Path
    opening: str
    closing: str
    starts_at: Literal["top", "bottom"]
    """Where a new block goes. In these files the last line that matches wins."""

    def holds(self, lines: Sequence[str]) -> bool:
        """Whether the block is in the file, with just these lines."""
        blocks = self._pattern().finditer(self._read())
        return any(block["lines"].replace("\r\n", "\n") == _join(lines) for block in blocks)

    def lines(self) -> list[str]:
        """Return the block's lines, or none if the file has no block."""
        block = self._pattern().search(self._read())
        return block["lines"].splitlines() if block else []

    def write(self, lines: Sequence[str]) -> bool:
        """Set the block's lines, or remove the block if there are none. Return whether the file changed.

        A block that exists keeps its place, and every byte around it stays.
        """
        if lines and self.holds(lines):
            return False
        old = self._read()
        new = self._splice(old, lines)
        if new == old:
            return False
        if new:
            self.file.parent.mkdir(exist_ok=True)
            self.file.write_bytes(new.encode("utf-8", "surrogateescape"))
        else:
            self.file.unlink()
        return True

    def _splice(self, text: str, lines: Sequence[str]) -> str:
        pattern = self._pattern()
        if not lines:
            return pattern.sub("", text)
        newline = "\r\n" if "\r\n" in text else "\n"
        block = _join([self.opening, *lines, self.closing]).replace("\n", newline)
        if found := pattern.search(text):
            # A second copy would outrank this one.
            rest = pattern.sub("", text[found.end() :])
            return text[: found.start()] + block + rest
        if self.starts_at == "top":
            return block + text
        if text and not text.endswith("\n"):
            text += newline
        return text + block

    def _pattern(self) -> re.Pattern[str]:
        # Each marker runs to the end of its line, since "end of /" also begins "end of /agent/".
        opening = re.escape(self.opening) + r"\r?\n"
        closing = re.escape(self.closing) + r"(?:\r?\n|\Z)"
        # No other opening marker may come between, or one left unclosed would swallow the user's lines.
        return re.compile(rf"{opening}(?P<lines>(?:(?!{opening}).)*?){closing}", re.DOTALL)

    def _read(self) -> str:
        if not self.file.exists():
            return ""
        return self.file.read_bytes().decode("utf-8", "surrogateescape")


def _join(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
