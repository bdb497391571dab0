"""The rows of Claude Code's transcripts. `claude_projects.py` finds the files."""

from collections.abc import Mapping
from typing import Any

from memgit.conversations.building import TurnMaker, blocks_of, read_version
from memgit.conversations.problems import NotUnderstoodError
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import object_at, string_at
from memgit.formats.transcripts import content_text
from memgit.patterns import lazy_pattern

# Rows that are no messages, though some repeat one.
_BOOKKEEPING = ("api-", "file-history", "last-prompt", "progress", "queue-operation", "summary", "system")
_ASIDE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
# What the host or an editor adds to a prompt.
_INJECTED = lazy_pattern(r"(?s)<(system-reminder|local-command-\w+|ide_\w+|[\w-]+-hook)>.*?(?:</\1>|\Z)")
_REMINDER_AT_END = lazy_pattern(r"(?s)\n<system-reminder>(?:(?!</?system-reminder>).)*+</system-reminder>\s*\Z")
_NO_PROMPTS = (
    "<command-name>", "<command-message>", "<bash-input>", "[Request interrupted by user",
    "This session is being continued from a previous conversation", "Caveat: The messages below were generated",
)  # fmt: skip
# Tags around what a program or another agent said, as in <task-notification> and <teammate-message from="a">.
_RELAYED = lazy_pattern(r"<(?:task-notification|channel|[\w-]+-message)[\s>]")
_SHELL_OUTPUT = lazy_pattern(r"</?bash-std(?:out|err)>")
_FIRST_VERSION_SEEN_WITH_SOURCES = (2, 1, 358)
_REFUSED = "The user doesn't want to proceed with this tool use"
_BEFORE_REASON = "the user said:\n"


def read_record(conversation: str, record: Mapping[str, Any]) -> list[Turn] | None:
    kind = string_at(record, "type")
    if kind == "attachment":
        return _read_queued_prompt(conversation, record)
    if kind.startswith(_BOOKKEEPING):
        return []
    if kind not in ("user", "assistant"):
        if "role" in object_at(record, "message"):
            raise NotUnderstoodError
        # What is only noted of the conversation, such as its title, is no link in the chain of rows.
        is_a_note = kind and "sessionId" in record and "uuid" not in record
        return [] if is_a_note else None
    message = object_at(record, "message")
    # The host writes such a reply itself.
    if any(record.get(flag) for flag in _ASIDE_FLAGS) or message.get("model") == "<synthetic>":
        return []
    make = _maker(conversation, record)
    blocks = blocks_of(message.get("content"))
    return _read_reply(make, blocks) if kind == "assistant" else _read_input(make, blocks, record)


def users_words(prompt: str) -> str:
    turns = _read_prompt(TurnMaker("", "prompt", None), Speaker.USER, prompt)
    return "".join(turn.text for turn in turns if turn.speaker is Speaker.USER)


def _maker(conversation: str, record: Mapping[str, Any]) -> TurnMaker:
    return TurnMaker(conversation, record.get("uuid"), record.get("timestamp"), string_at(record, "cwd"))


def _read_reply(make: TurnMaker, blocks: list[Any]) -> list[Turn]:
    turns = make.words(Speaker.MODEL, content_text(blocks))
    for block in blocks:
        if string_at(block, "type") == "tool_use":
            turns.append(make.call(string_at(block, "name"), block.get("input"), block.get("id")))
    return turns


def _read_input(make: TurnMaker, blocks: list[Any], record: Mapping[str, Any]) -> list[Turn]:
    results = [block for block in blocks if string_at(block, "type") == "tool_result"]
    details = object_at(record, "toolUseResult") if len(results) == 1 else {}
    turns = [turn for block in results for turn in _read_result(make, block, details)]
    speaker = Speaker.UNKNOWN if results else _who_prompted(record)
    return turns + _read_prompt(make, speaker, content_text(blocks))


def _read_result(make: TurnMaker, block: Mapping[str, Any], details: Mapping[str, Any]) -> list[Turn]:
    text = content_text(block.get("content"))
    if block.get("is_error") and text.startswith(_REFUSED):
        # A tool could give an error in the same words.
        return make.words(Speaker.UNKNOWN, _INJECTED.sub("", text.partition(_BEFORE_REASON)[2]))
    result = make.result(_REMINDER_AT_END.sub("", text), block.get("tool_use_id"))
    # A subagent's report repeats its own transcript, which also has what it read.
    return [result._replace(is_echo="agentId" in details)]


def _read_queued_prompt(conversation: str, record: Mapping[str, Any]) -> list[Turn]:
    """What the user types while the agent works is in no `user` row. Other prompts that are queued get one."""
    queued = object_at(record, "attachment")
    is_typed = string_at(object_at(queued, "origin"), "kind") == "human" and not queued.get("isMeta")
    if queued.get("type") != "queued_command" or not is_typed:
        return []
    return _read_prompt(_maker(conversation, record), Speaker.USER, content_text(queued.get("prompt")))


def _who_prompted(record: Mapping[str, Any]) -> Speaker:
    """Older versions have neither `promptSource` nor `origin`."""
    if record.get("isSidechain") or record.get("agentId"):
        return Speaker.MODEL
    origin = string_at(object_at(record, "origin"), "kind")
    if record.get("promptSource") == "system" or origin not in ("", "human"):
        return Speaker.UNKNOWN
    has_sources = read_version(string_at(record, "version")) >= _FIRST_VERSION_SEEN_WITH_SOURCES
    return Speaker.UNKNOWN if has_sources and "promptSource" not in record else Speaker.USER


def _read_prompt(make: TurnMaker, speaker: Speaker, prompt: str) -> list[Turn]:
    text = _INJECTED.sub("", prompt).strip()
    if text.startswith(_NO_PROMPTS):
        return []
    # The user ran a command with `!`.
    if _SHELL_OUTPUT.match(text):
        return [make.result(_SHELL_OUTPUT.sub("\n", text), "", "Bash")]
    return make.words(Speaker.UNKNOWN if _RELAYED.match(text) else speaker, text)
