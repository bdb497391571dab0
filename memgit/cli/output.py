"""Printing. Results go to stdout and remarks to stderr; secrets and terminal codes reach neither."""

from __future__ import annotations

import json
import re
import sys
import unicodedata
from typing import TYPE_CHECKING, Any

import click

from memgit.messages import located
from memgit.patterns import lazy_pattern
from memgit.remedies import Folder, Remedy, for_folder, from_home, needs_folder
from memgit.secrets import find_secrets, hide_secrets

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from memgit.errors import MemgitError
    from memgit.model import Change, Finding, Result

_CONTROL = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A CI runner obeys `::name::` at the start of a line of output, and `##[name]` anywhere. A space disarms either.
_RUNNER_COMMAND = lazy_pattern(r"^(\s*):(?=:[\w-]+.*::)|#(?=#\[\w)", re.MULTILINE)
_LEVEL_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "moved": (">", "blue")}
_OTHER_SIGN = ("~", "cyan")


class Output:
    """Where a command's results and remarks go, as text or as JSON."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.as_json = False
        self.told: set[str] = set()
        """The codes of the findings that were shown."""

    def allowed_secrets(self) -> Collection[str]:
        return ()

    def folder_for_commands(self) -> Folder:
        return None

    def shortened(self, folder: Folder) -> Folder:
        """Start a folder with `~` where that is possible. JSON keeps it whole, since its reader may have no shell."""
        return folder if self.as_json else from_home(folder, self.env.get("HOME"))

    def advice(self, text: str) -> str:
        """Return a fix or a hint with commands that work when they are pasted where the user stands."""
        if isinstance(text, Remedy) and text.is_placed and text.folder:
            return for_folder(text, self.shortened(text.folder))
        return for_folder(text, self.folder_for_commands()) if needs_folder(text) else text

    def json(self, value: Any) -> bool:
        """Print `value` and return True if JSON was asked for."""
        if self.as_json:
            self.print_json(self.serialise(value))
        return self.as_json

    def print_json(self, serialised: Any) -> None:
        click.echo(json.dumps(serialised, indent=2))

    def serialise(self, value: Any) -> Any:
        from memgit.engine.serialise import to_json

        return to_json(value, self._hidden, self.advice)

    def say(self, text: str = "", *, lead: str = "", colour: str | None = None, fit: bool = False) -> None:
        """Print a result, after a coloured `lead`. With `fit`, make it one line of the terminal's width."""
        text = self.safe(text)
        if fit:
            text = " ".join(text.split("\n"))
            if sys.stdout.isatty():
                import shutil

                text = _fitted(text, max(shutil.get_terminal_size().columns - len(lead), 20))
        click.echo(self._styled(self.safe(lead), colour) + text)

    def say_pieces(self, pieces: Iterable[tuple[str, str | None]], *, ending: str = "\n") -> None:
        """Print texts in their colours. They must be cut from what `safe` returned, since it cannot read pieces."""
        click.echo("".join(self._styled(text, colour) for text, colour in pieces) + ending, nl=False)

    def remark(self, text: str, level: str = "note") -> None:
        if level == "hint":
            text = self.advice(text)
        click.echo(self._styled(f"{level}: ", _LEVEL_COLOURS.get(level)) + self.safe(text), err=True)

    def fail(self, error: MemgitError) -> None:
        self.json(error)
        self.remark(error.message, "error")
        for hint in error.hints:
            self.remark(hint, "hint")

    def findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.told.add(finding.code)
            self.remark(located(finding), finding.level)
            if finding.fix:
                self.remark(finding.fix, "hint")

    def result(self, result: Result, nothing: str | None = "nothing to do", *, about: str | None = None) -> None:
        """Print what a writer did, or `nothing` if it made no change. `about` is the id to show, of several."""
        if self.json(result):
            return
        for change in result.changes:
            self.change(change, about)
        if not result.changes and nothing:
            self.say(nothing)
        self.remarks(result)

    def change(self, change: Change, about: str | None = None) -> None:
        lead = change.commit[:7] if change.commit else "would"
        ids = [about] if about in change.entries else change.entries
        named = f" [{ids[0]}]" if len(ids) == 1 else ""
        self.say(f"{change.reason}{named}", lead=f"{lead} ", colour="yellow")

    def remarks(self, result: Result) -> None:
        if result.captured and result.captured.commit:
            self.remark(f"outside edits were committed first, as {result.captured.commit[:7]}")
        self.findings(result.findings)

    def _hidden(self, text: str) -> str:
        # Reading the allowed secrets opens the store, so do it only for a text that needs them.
        return hide_secrets(text, self.allowed_secrets()) if find_secrets(text) else text

    def safe(self, text: str) -> str:
        """Return `text` without secrets, terminal codes or commands to a CI runner."""
        text = self._hidden(text)
        if self.env.get("GITHUB_ACTIONS"):
            text = _RUNNER_COMMAND.sub(lambda match: f"{match[0]} ", text)
        return text if text.isprintable() else _CONTROL.sub("\ufffd", text)

    def _styled(self, text: str, colour: str | None) -> str:
        """click drops the codes itself when the stream is no terminal."""
        is_plain = self.env.get("NO_COLOR") or self.env.get("TERM") == "dumb"
        return click.style(text, fg=colour) if text and colour and not is_plain else text


def sign_of(action: str) -> tuple[str, str]:
    """Return the sign and the colour that stand for what happened to an entry."""
    return _SIGNS.get(action, _OTHER_SIGN)


def _fitted(text: str, columns: int) -> str:
    """Cut `text` to a width, where East Asian characters and most emoji take two columns."""
    if _characters_within(text, columns) == len(text):
        return text
    return text[: _characters_within(text, columns - len("..."))] + "..."


def _characters_within(text: str, columns: int) -> int:
    used = 0
    for count, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
        if used > columns:
            return count
    return len(text)
