"""A commit message as git hands it to the commit-msg hook, with the comments and the diff that git will yet remove."""

import re
from collections.abc import Sequence
from pathlib import Path

from memgit.formats import trailers
from memgit.formats.text import split_lines
from memgit.git.repo import Repo

Trailer = tuple[str, str]

# "# ------------------------ >8 ------------------------", below which `git commit -v` shows the diff.
_SCISSORS = re.compile(r"(\S+) -{24} >8 -{24}\s*")
# "Signed-off-by: A", a cherry-pick's note, or an indented continuation, but not "https://example.org".
_TRAILER_LINE = re.compile(r"[A-Za-z][A-Za-z0-9-]*:(?!//)|\(cherry picked from commit |[ \t]+\S")
_AUTO_COMMENT_CHARS = frozenset("#;@!$%^&|:")


class MessageFile:
    """`words` is the message as git will commit it."""

    def __init__(self, text: str, repo: Repo) -> None:
        lines = split_lines(text)
        end = _find_scissors(lines)
        self._comment_prefix = _comment_prefix(lines[: end + 1], repo)
        while end > 0 and (self._is_comment(lines[end - 1]) or not lines[end - 1].strip()):
            end -= 1
        self._body = [line.removesuffix("\n") + "\n" for line in lines[:end]]
        self._tail = lines[end:]
        self.words = "\n".join(line.rstrip() for line in self._body if not self._is_comment(line)).strip()

    def with_our_trailers(self, ours: Sequence[Trailer]) -> str:
        """Return the text with `ours` as its only Memory-* trailers, after any others, such as a sign-off."""
        start = self._closing_start()
        lines = self._body[:start]
        lines += [line for line in self._body[start:] if not _is_our_trailer(line)]
        if ours and not self._ends_in_trailers():
            lines.append("\n")
        return "".join(lines) + trailers.format_trailers(ours) + "".join(self._tail)

    def _closing_start(self) -> int:
        """Return the line where the last paragraph starts. A lone paragraph is the subject, and has no trailers."""
        if "\n\n" not in self.words:
            return len(self._body)
        blank_lines = [number for number, line in enumerate(self._body) if not line.strip()]
        return max(blank_lines, default=len(self._body))

    def _ends_in_trailers(self) -> bool:
        _, gap, closing = self.words.rpartition("\n\n")
        if not gap or closing[:1].isspace():
            return False
        return all(_TRAILER_LINE.match(line) for line in closing.split("\n"))

    def _is_comment(self, line: str) -> bool:
        return self._comment_prefix is not None and line.startswith(self._comment_prefix)


def read_our_trailers(message: str) -> list[Trailer]:
    ours = []
    for key, values in trailers.read_trailers(message).items():
        if key.startswith("Memory-"):
            ours += [(key, value) for value in values]
    return ours


def template_words(repo: Repo) -> str | None:
    """Return the words of the template that the editor was opened on, if any."""
    if "commit.template" not in repo.config or not _opens_editor(repo):
        return None
    template = repo.top / Path(repo.config["commit.template"]).expanduser()
    if not template.is_file():
        return None
    return MessageFile(template.read_text("utf-8", "surrogateescape"), repo).words


def _is_our_trailer(line: str) -> bool:
    return bool(read_our_trailers(f"subject\n\n{line}"))


def _opens_editor(repo: Repo) -> bool:
    # Git sets GIT_EDITOR to ":" when it opens no editor.
    return repo.env.get("GIT_EDITOR") != ":"


def _find_scissors(lines: Sequence[str]) -> int:
    for number, line in enumerate(lines):
        if _SCISSORS.fullmatch(line):
            return number
    return len(lines)


def _comment_prefix(lines: Sequence[str], repo: Repo) -> str | None:
    """Return None if git will keep every line, as it does for `git commit -m "#12 is fixed"`."""
    prefix = repo.config.get("core.commentstring") or repo.config.get("core.commentchar") or "#"
    # Git's own advice always has a line that is the bare prefix, or else the scissors.
    marks = [_without_scissors(line) for line in lines]
    if prefix == "auto":
        prefix = next((mark for mark in reversed(marks) if mark in _AUTO_COMMENT_CHARS), "#")
    strips_comments = _opens_editor(repo) or prefix in marks or repo.config.get("commit.cleanup") == "strip"
    return prefix if strips_comments else None


def _without_scissors(line: str) -> str:
    scissors = _SCISSORS.fullmatch(line)
    return scissors[1] if scissors else line.strip()
