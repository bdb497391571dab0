"""Hosts' records of a conversation. They are untrusted, so secrets are hidden as they are read.

Claude Code writes a JSON line for each event, with the message under `message`. Hermes keeps
messages of `role`, `content` and `tool_calls`, which is also the form of most other hosts.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memgit.formats.dates import is_plausible
from memgit.formats.structured import load_json
from memgit.patterns import lazy_pattern

Hide = Callable[[str], str]
"""Takes the secrets out of a text."""

TOOL_ROLES = ("tool call", "tool result")
UNATTENDED_PLATFORMS = ("cron", "curator", "subagent")
"""Hermes' names for conversations that no person takes part in."""

_MAX_CHARS = {"user": 3000, "assistant": 3000, "tool call": 240, "tool result": 300, "tool error": 500}
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "gpt": "assistant", "tool": "tool result"}
_HERMES_JSON = "\0json:"
_HERMES_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_HERMES_SKILL = lazy_pattern(r'\[IMPORTANT: The user has invoked the "([^"\n]{1,100})" skill')
_HERMES_INSTRUCTION = "alongside the skill invocation: "
_INJECTED = lazy_pattern(r"<(system-reminder|local-command-\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_SKILL_TOOLS = {"Skill": "skill", "skill_view": "name", "skill_manage": "name"}
_SKILL_FILE = lazy_pattern(r"([\w.-]+)/SKILL\.md$")
_SKILL_NAME = lazy_pattern(r"\w[\w.:/-]{0,99}")
_UNPRINTABLE = lazy_pattern(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Message(NamedTuple):
    """`role` is `user`, `assistant`, `tool call`, `tool result` or `tool error`."""

    role: str
    text: str
    time: datetime | None = None
    skill: str | None = None


@dataclass(frozen=True)
class Transcript:
    """`earlier` names the conversations that this one continues under a new id."""

    messages: tuple[Message, ...] = ()
    title: str = ""
    earlier: tuple[str, ...] = ()
    is_cron: bool = False


def parse_transcript(text: str, hide: Hide) -> Transcript | None:
    """Read JSON lines, one JSON document, or plain text. Return None for JSON that holds no messages."""
    whole = load_json(text)
    if isinstance(whole, dict) and isinstance(whole.get("messages"), list):
        return read_records([whole, *whole["messages"]], hide)
    if isinstance(whole, list):
        return read_records(whole, hide)
    records = [record for record in map(load_json, text.split("\n")) if isinstance(record, dict)]
    if text.lstrip().startswith("{") or len(records) * 2 > text.strip().count("\n") + 1:
        return read_records(records, hide)
    if "\0" in text:
        return None
    paragraphs = filter(str.strip, hide(text).split("\n\n"))
    return Transcript(
        tuple(Message("user", safe_text(paragraph, _MAX_CHARS["user"], hide)) for paragraph in paragraphs)
    )


def read_records(records: Iterable[Any], hide: Hide) -> Transcript | None:
    """Return None if no record is a message. A damaged or unknown record is passed over."""
    messages: list[Message] = []
    titles: dict[str, str] = {}
    ids: list[str] = []
    is_known = is_cron = False
    for record in (record for record in records if isinstance(record, dict)):
        titles |= {key: record[key] for key in ("summary", "title", "aiTitle", "customTitle") if _text(record, key)}
        is_cron = is_cron or record.get("platform") in UNATTENDED_PLATFORMS
        ids.append(_text(record, "sessionId"))
        message = record["message"] if isinstance(record.get("message"), dict) else record
        role = _ROLES.get(_text(message, "role") or _text(record, "type"))
        is_known = is_known or role is not None
        if role and not any(record.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary")):
            time = _time(record.get("timestamp"))
            parts = ((who, safe_text(text, _MAX_CHARS[who], hide), skill) for who, text, skill in _parts(role, message))
            messages += [Message(who, text, time, _skill(skill, hide)) for who, text, skill in parts if text]
    title = next((titles[key] for key in ("customTitle", "aiTitle", "title", "summary") if key in titles), "")
    earlier = tuple(filter(None, dict.fromkeys(ids)))
    title = " ".join(safe_text(title, 200, hide).split())
    return Transcript(tuple(messages), title, earlier, is_cron) if is_known else None


def safe_text(text: str, max_chars: int, hide: Hide) -> str:
    """Hide secrets, then keep the two ends of a long text: the point is seldom in the middle."""
    text = hide(_UNPRINTABLE.sub("", text)).strip()
    return text if len(text) <= max_chars else f"{text[: max_chars * 2 // 3]} [...] {text[-(max_chars // 3) :]}"


def content_text(content: Any) -> str:
    """Return the words of a message's content, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (part if isinstance(part, str) else _text(part, "text") for part in content)))
    return content if isinstance(content, str) else ""


def users_words(prompt: str) -> str:
    """Take out what a host adds to a prompt: reminders, and the text of an invoked skill."""
    if _HERMES_SKILL.match(prompt):
        return prompt.rpartition(_HERMES_INSTRUCTION)[2] if _HERMES_INSTRUCTION in prompt else ""
    return _INJECTED.sub("", prompt)


def _parts(role: str, message: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    content = message.get("content", message.get("text"))
    if isinstance(content, str) and content.startswith(_HERMES_JSON):
        content = load_json(content.removeprefix(_HERMES_JSON))
    text = content_text(content)
    if role == "user" and (invoked := _HERMES_SKILL.match(text)):
        yield "tool call", f"skill {invoked[1]}", invoked[1]
    if role == "tool result" and isinstance(result := load_json(text), dict):
        # Inside a JSON string, an escaped quote or newline would keep a secret from being recognised.
        yield "tool error" if result.get("error") else role, _flattened(result), ""
    elif not text.startswith(_HERMES_SUMMARIES):
        yield role, users_words(text) if role == "user" else text, ""
    for block in content if isinstance(content, list) else ():
        if _text(block, "type") == "tool_use":
            yield _call(_text(block, "name"), block.get("input"))
        elif _text(block, "type") == "tool_result":
            yield "tool error" if block.get("is_error") else "tool result", content_text(block.get("content")), ""
    calls = _decoded(message.get("tool_calls"))
    for call in calls if isinstance(calls, list) else ():
        if isinstance(call, dict) and isinstance(function := call.get("function", call), dict):
            yield _call(_text(function, "name"), _decoded(function.get("arguments")))


def _call(tool: str, arguments: Any) -> tuple[str, str, str]:
    file = _SKILL_FILE.search((_text(arguments, "file_path") or _text(arguments, "path"))[-300:])
    skill = _text(arguments, _SKILL_TOOLS[tool]) if tool in _SKILL_TOOLS else file[1] if file else ""
    return "tool call", f"{tool} {_flattened(arguments)}", skill


def _skill(name: str, hide: Hide) -> str | None:
    return name if _SKILL_NAME.fullmatch(name) and hide(name) == name else None


def _flattened(value: Any, depth: int = 0) -> str:
    if isinstance(value, dict | list) and depth > 8:
        return "..."
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_flattened(item, depth + 1)}" for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return "\n".join(_flattened(item, depth + 1) for item in value)
    return "" if value is None else str(value)


def _time(value: Any) -> datetime | None:
    """Read ISO text, or seconds or milliseconds since 1970. A time without a zone stays without."""
    with suppress(ValueError, OverflowError, OSError, TypeError):
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        else:
            time = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        return time.replace(microsecond=0) if is_plausible(time) else None
    return None


def _text(record: Any, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def _decoded(value: Any) -> Any:
    return load_json(value) if isinstance(value, str) else value
