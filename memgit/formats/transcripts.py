"""Hosts' records of a conversation. They are untrusted, so secrets are hidden as they are read.

Claude Code writes a JSON line for each event, with the message under `message`. Hermes keeps
messages of `role`, `content` and `tool_calls`, which is also the form of most other hosts.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memgit.formats.json_values import as_list, decoded, flattened, read_time, string_at
from memgit.formats.structured import load_json
from memgit.patterns import lazy_pattern

Hide = Callable[[str], str]
"""Takes the secrets out of a text."""

TOOL_ROLES = ("tool call", "tool result")
UNATTENDED_PLATFORMS = ("cron", "curator", "subagent")
"""Hermes' names for conversations that no person takes part in."""

# How much of a message is kept, by its role.
_MAX_CHARS = {"user": 3000, "assistant": 3000, "tool call": 240, "tool result": 300, "tool error": 500}
_MAX_TITLE_CHARS = 200
# Only this much of the end of a path is searched for a skill's folder.
_PATH_TAIL_CHARS = 300

# Our name for each role that a host writes.
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "gpt": "assistant", "tool": "tool result"}
# The keys that may hold a conversation's title, best first.
_TITLE_KEYS = ("customTitle", "aiTitle", "title", "summary")
# Claude Code's flags for a message that is no part of the conversation itself.
_ASIDE_FLAGS = ("isMeta", "isSidechain", "isCompactSummary")
# How Hermes opens content that is JSON, and a summary that stands in for earlier messages.
HERMES_JSON = "\0json:"
HERMES_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
# How Hermes opens a prompt that invokes a skill, and what it puts before the user's own words in it.
_HERMES_SKILL = lazy_pattern(r'\[IMPORTANT: The user has invoked the "([^"\n]{1,100})" skill')
_HERMES_INSTRUCTION = "alongside the skill invocation: "
# How Hermes opens the prompt of its background review, which runs under the id of the user's conversation.
_HERMES_REVIEW = lazy_pattern(r"Review the conversation above and (?:consider saving|update the skill|update two)")
# What Claude Code adds to a prompt.
_INJECTED = lazy_pattern(r"<(system-reminder|local-command-\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
# The tools that use a skill, and the argument of each that names it.
_SKILL_TOOLS = {"Skill": "skill", "skill_view": "name", "skill_manage": "name"}
_SKILL_FILE = lazy_pattern(r"([\w.-]+)/SKILL\.md$")
_SKILL_NAME = lazy_pattern(r"\w[\w.:/-]{0,99}")
# A terminal's escape sequence, a control character other than a tab or LF, or a surrogate.
_UNPRINTABLE = lazy_pattern(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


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


class _Part(NamedTuple):
    """One thing in a host's message: its words, a tool call or a result. Secrets are not yet hidden."""

    role: str
    text: str
    skill: str = ""


def parse_transcript(text: str, hide: Hide) -> Transcript | None:
    """Read JSON lines, one JSON document, or plain text. Return None for JSON that holds no messages."""
    whole = load_json(text)
    if isinstance(whole, dict) and isinstance(whole.get("messages"), list):
        return read_records([whole, *whole["messages"]], hide)
    if isinstance(whole, list):
        return read_records(whole, hide)
    records = [record for record in map(load_json, text.split("\n")) if isinstance(record, dict)]
    line_count = text.strip().count("\n") + 1
    if text.lstrip().startswith("{") or len(records) > line_count / 2:
        return read_records(records, hide)
    is_binary = "\0" in text
    return None if is_binary else _read_plain_text(text, hide)


def read_records(records: Iterable[Any], hide: Hide) -> Transcript | None:
    """Return None if no record is a message. A damaged or unknown record is passed over."""
    objects = [record for record in records if isinstance(record, dict)]
    if not any(map(_role_of, objects)):
        return None
    messages: list[Message] = []
    for record in objects:
        messages += _read_messages(record, hide)
    title = safe_text(_best_title(objects), _MAX_TITLE_CHARS, hide)
    session_ids = dict.fromkeys(string_at(record, "sessionId") for record in objects)
    return Transcript(
        messages=tuple(messages),
        title=" ".join(title.split()),
        earlier=tuple(filter(None, session_ids)),
        is_cron=any(record.get("platform") in UNATTENDED_PLATFORMS for record in objects),
    )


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


def users_words(prompt: str) -> str:
    """Take out what a host adds to a prompt: reminders, and the text of an invoked skill."""
    if _HERMES_REVIEW.match(prompt):
        return ""
    if not _HERMES_SKILL.match(prompt):
        return _INJECTED.sub("", prompt)
    _, has_instruction, instruction = prompt.rpartition(_HERMES_INSTRUCTION)
    return instruction if has_instruction else ""


def _read_plain_text(text: str, hide: Hide) -> Transcript:
    """Take each paragraph as a message of the user's."""
    messages = []
    # Secrets are hidden before the text is cut, since one may span paragraphs.
    for paragraph in hide(text).split("\n\n"):
        if paragraph.strip():
            messages.append(Message("user", safe_text(paragraph, _MAX_CHARS["user"], hide)))
    return Transcript(tuple(messages))


def _best_title(records: Sequence[Mapping[str, Any]]) -> str:
    """Return the latest title of the best kind."""
    for key in _TITLE_KEYS:
        for record in reversed(records):
            if title := string_at(record, key):
                return title
    return ""


def _message_in(record: Mapping[str, Any]) -> Mapping[str, Any]:
    message = record.get("message")
    return message if isinstance(message, dict) else record


def _role_of(record: Mapping[str, Any]) -> str | None:
    """Return None for a record that is no message."""
    return _ROLES.get(string_at(_message_in(record), "role") or string_at(record, "type"))


def _read_messages(record: Mapping[str, Any], hide: Hide) -> Iterator[Message]:
    role = _role_of(record)
    if role is None or any(record.get(flag) for flag in _ASIDE_FLAGS):
        return
    exact_time = read_time(record.get("timestamp"))
    time = exact_time.replace(microsecond=0) if exact_time else None
    for part in _split_message(role, _message_in(record)):
        if text := safe_text(part.text, _MAX_CHARS[part.role], hide):
            yield Message(part.role, text, time, _safe_skill_name(part.skill, hide))


def _split_message(role: str, message: Mapping[str, Any]) -> Iterator[_Part]:
    content = message.get("content", message.get("text"))
    if isinstance(content, str) and content.startswith(HERMES_JSON):
        content = load_json(content.removeprefix(HERMES_JSON))
    yield from _text_parts(role, content_text(content))
    yield from _tool_block_parts(as_list(content))
    yield from _tool_call_parts(as_list(decoded(message.get("tool_calls"))))


def _text_parts(role: str, text: str) -> Iterator[_Part]:
    if text.startswith(HERMES_SUMMARIES):
        return
    if role == "user":
        if invoked := _HERMES_SKILL.match(text):
            yield _Part("tool call", f"skill {invoked[1]}", skill=invoked[1])
        yield _Part(role, users_words(text))
    elif role == "tool result" and isinstance(result := load_json(text), dict):
        # Inside a JSON string, an escaped quote or newline would keep a secret from being recognised.
        yield _result_part(flattened(result), is_error=bool(result.get("error")))
    else:
        yield _Part(role, text)


def _tool_block_parts(blocks: list[Any]) -> Iterator[_Part]:
    """Claude Code has tool calls and their results among the blocks of a message's content."""
    for block in blocks:
        block_type = string_at(block, "type")
        if block_type == "tool_use":
            yield _call_part(string_at(block, "name"), block.get("input"))
        elif block_type == "tool_result":
            yield _result_part(content_text(block.get("content")), is_error=bool(block.get("is_error")))


def _tool_call_parts(calls: list[Any]) -> Iterator[_Part]:
    """Other hosts list the calls beside the content, each by itself or under `function`."""
    for call in calls:
        function = call.get("function", call) if isinstance(call, dict) else None
        if isinstance(function, dict):
            yield _call_part(string_at(function, "name"), decoded(function.get("arguments")))


def _call_part(tool: str, arguments: Any) -> _Part:
    return _Part("tool call", f"{tool} {flattened(arguments)}", _skill_used(tool, arguments))


def _result_part(text: str, *, is_error: bool) -> _Part:
    return _Part("tool error" if is_error else "tool result", text)


def _skill_used(tool: str, arguments: Any) -> str:
    """Return the skill that a call names, or whose SKILL.md it touches. "" for none."""
    if tool in _SKILL_TOOLS:
        return string_at(arguments, _SKILL_TOOLS[tool])
    path = string_at(arguments, "file_path") or string_at(arguments, "path")
    skill_file = _SKILL_FILE.search(path[-_PATH_TAIL_CHARS:])
    return skill_file[1] if skill_file else ""


def _safe_skill_name(name: str, hide: Hide) -> str | None:
    """Return None for what is not a plain name, or holds a secret."""
    return name if _SKILL_NAME.fullmatch(name) and hide(name) == name else None
