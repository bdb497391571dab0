"""Making turns of a host's values, so that no id, text or target can upset what prints or stores them."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from memgit.conversations.problems import NotUnderstoodError
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import as_list, flattened, read_time, string_at
from memgit.formats.transcripts import printable
from memgit.patterns import lazy_pattern

_SHELLS = ("bash", "terminal", "exec", "shell", "exec_command", "shell_command")
_PLAIN_ID = lazy_pattern(r"[A-Za-z0-9_][A-Za-z0-9_.:@+=-]{0,199}")
_NOT_IN_A_NAME = lazy_pattern(r"[^\w.:-]")
_VERSION = lazy_pattern(r"\d{1,6}(?:\.\d{1,6}){1,2}")
_MAX_NAME_CHARS = 100
_MAX_TARGET_CHARS = 1000
_COMMAND_KEYS = ("command", "cmd")
_PLACE_KEYS = ("file_path", "notebook_path", "url", "urls", "uri", "path", "query", "pattern", *_COMMAND_KEYS)


def safe_id(value: Any) -> str:
    """Return an id as it is if a ref can hold it, else a hash of it. Return "" for what is no id."""
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str) or not value:
        return ""
    if _PLAIN_ID.fullmatch(value):
        return value
    return "x" + blake2b(value.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


class TurnMaker:
    """Makes the turns of one row. `folder` is where the agent worked."""

    def __init__(self, conversation: str, row_id: Any, time: Any, folder: str = "") -> None:
        turn_id = safe_id(row_id)
        if not turn_id:
            raise NotUnderstoodError
        at = read_time(time)
        if at and at.tzinfo is None:
            at = at.astimezone()
        self._blank = Turn(conversation, turn_id, Speaker.UNKNOWN, "", at, folder=printable(folder))

    def words(self, speaker: Speaker, text: str) -> list[Turn]:
        text = printable(text).strip()
        return [self._blank._replace(speaker=speaker, text=text)] if text else []

    def call(self, tool: str, arguments: Any, call_id: Any) -> Turn:
        """The text of a shell's call is the command alone."""
        command = _first_of(arguments, _COMMAND_KEYS) if is_shell(tool) else ""
        values = list(arguments.values()) if isinstance(arguments, dict) else arguments
        return self._blank._replace(
            speaker=Speaker.MODEL,
            text=printable(command or flattened(values)),
            tool=_tool_name(tool) or "tool",
            target=_first_line(command or _first_of(arguments, _PLACE_KEYS)),
            call=_call_id(call_id),
        )

    def result(self, text: str, call_id: Any, tool: str = "") -> Turn:
        text = printable(text).strip()
        return self._blank._replace(speaker=Speaker.TOOL, text=text, tool=_tool_name(tool), call=_call_id(call_id))


def read_version(text: str) -> tuple[int, ...]:
    """Return () unless the text starts with a version, such as 2.1.30."""
    found = _VERSION.match(text)
    return tuple(map(int, found[0].split("."))) if found else ()


def is_shell(tool: str) -> bool:
    return tool.lower() in _SHELLS


def as_echoes(turns: Iterable[Turn]) -> list[Turn]:
    return [turn._replace(is_echo=True) for turn in turns]


def blocks_of(content: Any) -> list[Any]:
    """Return a message's content as blocks, though it be one string."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise NotUnderstoodError
    return content


def _call_id(value: Any) -> str:
    """It is only compared, with what a hook was given too, so it keeps its spelling."""
    return printable(value) if isinstance(value, str) else safe_id(value)


def _tool_name(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name[:_MAX_NAME_CHARS])


def _first_of(arguments: Any, keys: Iterable[str]) -> str:
    if not isinstance(arguments, dict):
        return ""
    for key in keys:
        words = [word for word in as_list(arguments.get(key)) if isinstance(word, str)]
        # As in ["bash", "-lc", "cat notes.txt"].
        if len(words) == 3 and words[1] in ("-c", "-lc"):
            return words[2]
        if found := string_at(arguments, key) or " ".join(words):
            return found
    return ""


def _first_line(text: str) -> str:
    """Cut only between words or before a URL's query, since half of a secret would not be recognised."""
    line, _, rest = printable(text).strip().partition("\n")
    is_long = len(line) > _MAX_TARGET_CHARS
    if is_long:
        start = line[:_MAX_TARGET_CHARS]
        line = start[: max(start.rfind(" "), start.find("?"), 0)]
    if not line.isprintable():
        line = "".join(character if character.isprintable() else " " for character in line)
    return f"{line} ...".strip() if rest or is_long else line
