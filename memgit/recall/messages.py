"""A conversation as a judge is shown it. Records are untrusted, so secrets are hidden as they are read.

`conversations/` says who spoke. What it has no use for is read here: the title, failed tools, the skills that were
used, and the messages of `role`, `content` and `tool_calls` that Hermes and most other hosts write.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memgit.conversations.hosts import claude_code, hermes
from memgit.conversations.hosts.codex import Rollout
from memgit.conversations.problems import NotUnderstoodError
from memgit.conversations.prompts import users_words
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import as_list, decoded, flattened, read_time, string_at
from memgit.formats.structured import load_json
from memgit.formats.transcripts import Hide, content_text, safe_text
from memgit.patterns import lazy_pattern

TOOL_ROLES = ("tool call", "tool result")
BRIEFED_PLATFORMS = ("curator", "subagent")
"""Here a model or Hermes itself writes the prompt. That of a cron job is the user's own."""
UNATTENDED_PLATFORMS = ("cron", *BRIEFED_PLATFORMS)
"""Hermes' names for conversations that no person takes part in."""

# How much of a message is kept, by its role.
_MAX_CHARS = {"user": 3000, "assistant": 3000, "tool call": 240, "tool result": 300, "tool error": 500}
_MAX_TITLE_CHARS = 200
# Only this much of the end of a path is searched for a skill's folder.
_PATH_TAIL_CHARS = 300

# Our name for each role that a host writes.
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "gpt": "assistant", "tool": "tool result"}
_ROLE_OF_SPEAKER = {Speaker.USER: "user", Speaker.MODEL: "assistant", Speaker.TOOL: "tool result"}
# The keys that may hold a conversation's title, best first.
_TITLE_KEYS = ("customTitle", "aiTitle", "title", "summary")
# The tools that use a skill, and the argument of each that names it.
_SKILL_TOOLS = {"Skill": "skill", "skill_view": "name", "skill_manage": "name"}
_SKILL_FILE = lazy_pattern(r"([\w.-]+)/SKILL\.md$")
_SKILL_NAME = lazy_pattern(r"\w[\w.:/-]{0,99}")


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
    rollout = Rollout.from_first_row(objects[0] if objects else None)
    platforms = [record.get("platform") for record in objects]
    is_briefed = any(platform in BRIEFED_PLATFORMS for platform in platforms)
    messages: list[Message] = []
    for record in objects:
        time = read_time(record.get("timestamp"))
        for part in _split_record(record, rollout):
            text = safe_text(part.text, _MAX_CHARS[part.role], hide)
            if text and not (is_briefed and part.role == "user"):
                second = time.replace(microsecond=0) if time else None
                messages.append(Message(part.role, text, second, _safe_skill_name(part.skill, hide)))
    if not messages and not any(map(_role_of, objects)):
        return None
    title = safe_text(_best_title(objects), _MAX_TITLE_CHARS, hide)
    session_ids = dict.fromkeys(string_at(record, "sessionId") for record in objects)
    return Transcript(
        messages=tuple(messages),
        title=" ".join(title.split()),
        earlier=tuple(filter(None, session_ids)),
        is_cron=rollout.prompter is not Speaker.USER or any(platform in UNATTENDED_PLATFORMS for platform in platforms),
    )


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


def _split_record(record: Mapping[str, Any], rollout: Rollout) -> Iterable[_Part]:
    # A subagent's brief reads like a prompt, and its report comes back as a tool's result.
    if record.get("isSidechain"):
        return ()
    try:
        if (turns := rollout.read_record("", record)) is not None:
            return _codex_parts(turns)
        # Recall cites no turn, so a row need not have an id.
        if (turns := claude_code.read_record("", {**record, "uuid": "row"})) is not None:
            return _claude_parts(turns, record)
    except NotUnderstoodError:
        # Other hosts use some of the same names for their rows.
        pass
    role = _role_of(record)
    is_claudes = "sessionId" in record and "uuid" in record
    return _split_message(role, _message_in(record)) if role and not is_claudes else ()


def _codex_parts(turns: Iterable[Turn]) -> Iterator[_Part]:
    for turn in turns:
        if turn.is_call:
            yield _Part("tool call", f"{turn.tool} {turn.text}", _skill_of_file(turn.target))
        elif turn.speaker in _ROLE_OF_SPEAKER:
            yield _Part(_ROLE_OF_SPEAKER[turn.speaker], turn.text)


def _claude_parts(turns: Sequence[Turn], record: Mapping[str, Any]) -> Iterator[_Part]:
    for turn in turns:
        if turn.speaker in (Speaker.USER, Speaker.MODEL) and not turn.is_call:
            yield _Part(_ROLE_OF_SPEAKER[turn.speaker], turn.text)
    # A row without turns is no part of the conversation, whatever blocks it repeats.
    if turns:
        yield from _tool_block_parts(as_list(_message_in(record).get("content")))


def _split_message(role: str, message: Mapping[str, Any]) -> Iterator[_Part]:
    content = hermes.decoded_content(message.get("content", message.get("text")))
    yield from _text_parts(role, content_text(content))
    yield from _tool_block_parts(as_list(content))
    yield from _tool_call_parts(as_list(decoded(message.get("tool_calls"))))


def _text_parts(role: str, text: str) -> Iterator[_Part]:
    if role == "user":
        if skill := hermes.invoked_skill(text):
            yield _Part("tool call", f"skill {skill}", skill)
        yield _Part(role, users_words(text))
    elif role == "tool result" and isinstance(result := load_json(text), dict):
        # Inside a JSON string, an escaped quote or newline would keep a secret from being recognised.
        yield _result_part(flattened(result), is_error=bool(result.get("error")))
    else:
        yield _Part(role, hermes.without_summary(text))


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
    return _skill_of_file(string_at(arguments, "file_path") or string_at(arguments, "path"))


def _skill_of_file(path: str) -> str:
    skill_file = _SKILL_FILE.search(path[-_PATH_TAIL_CHARS:])
    return skill_file[1] if skill_file else ""


def _safe_skill_name(name: str, hide: Hide) -> str | None:
    """Return None for what is not a plain name, or holds a secret."""
    return name if _SKILL_NAME.fullmatch(name) and hide(name) == name else None
