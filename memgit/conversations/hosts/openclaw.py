"""The events of OpenClaw's sessions. `openclaw_sessions.py` finds them."""

from collections.abc import Mapping
from typing import Any

from memgit.conversations.building import TurnMaker, as_echoes, blocks_of
from memgit.conversations.problems import NotUnderstoodError
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import decoded, flattened, object_at, string_at
from memgit.formats.transcripts import content_text
from memgit.patterns import lazy_pattern

_BOOKKEEPING = (
    "session", "session_info", "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label", "leaf", "reset",
)  # fmt: skip
_SILENT_ROLES = ("system", "custom", "bashExecution", "branchSummary", "compactionSummary")
# It describes the chat and the sender before the words themselves.
_METADATA = lazy_pattern(r"(?ms)^[^\n]{0,80}\(untrusted[^\n]{0,40}\):\n```json\n.*?(?:\n```\n*|\Z)")
_RECALLED = lazy_pattern(r"(?s)<(relevant[-_]memories|active_memory_plugin)>.*?(?:</\1>|\Z)")
_STAMP = lazy_pattern(r"\A\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] ")
_SCHEDULED = ("[cron:", "Read HEARTBEAT.md", "[OpenClaw heartbeat", "Pre-compaction memory flush")
_BRIEFS = ("[Subagent Context]", "[Subagent Task]")
# MCP tools, and some of its own, are called through this one.
_WRAPPER_TOOL = "tool_call"
# The host's own orders to the model, which it puts before text from outside.
_NOTICE = lazy_pattern(r"SECURITY NOTICE: The following content is from an EXTERNAL[^\n]*\n(?: *- [^\n]*\n)*+\n*")
_MARKED = lazy_pattern(r"(?s)(<<<[^\n]*>>>)\n(?:Source: [^\n]*\n---\n)?(.*)\n(<<<END_[^\n]*>>>)\s*")


def read_event(conversation: str, event: Mapping[str, Any], workspace: str = "") -> list[Turn] | None:
    """Return None for an event of a kind that is not known."""
    if event.get("type") in _BOOKKEEPING:
        return []
    message = object_at(event, "message") or event
    role = message.get("role")
    if role in _SILENT_ROLES:
        return []
    if role is None and event.get("type") != "message":
        return None
    make = TurnMaker(conversation, event.get("id"), event.get("timestamp") or message.get("timestamp"), workspace)
    blocks = blocks_of(message.get("content"))
    text = content_text(blocks)
    if role == "user":
        details = object_at(message, "__openclaw") or object_at(event, "__openclaw")
        return _read_prompt(make, text, is_owners=_is_owners(message, details))
    if role == "assistant":
        turns = make.words(Speaker.MODEL, text) + _read_calls(make, blocks)
        # This is the copy of a reply that was sent to a chat.
        return as_echoes(turns) if message.get("model") == "delivery-mirror" else turns
    if role == "toolResult":
        return [make.result(_result_text(text), message.get("toolCallId"), string_at(message, "toolName"))]
    raise NotUnderstoodError


def _is_owners(message: Mapping[str, Any], details: Mapping[str, Any]) -> bool:
    """What one session sends to another has the rights of its owner, but not their words."""
    sent_by = string_at(object_at(message, "provenance"), "kind")
    return details.get("senderIsOwner") is True and sent_by in ("", "external_user")


def _read_prompt(make: TurnMaker, prompt: str, *, is_owners: bool) -> list[Turn]:
    text = _STAMP.sub("", _METADATA.sub("", _RECALLED.sub("", prompt)).strip())
    if text.startswith(_BRIEFS):
        return make.words(Speaker.MODEL, text)
    return make.words(Speaker.USER if is_owners and not text.startswith(_SCHEDULED) else Speaker.UNKNOWN, text)


def _read_calls(make: TurnMaker, blocks: list[Any]) -> list[Turn]:
    return [_read_call(make, block) for block in blocks if string_at(block, "type") == "toolCall"]


def _read_call(make: TurnMaker, block: Mapping[str, Any]) -> Turn:
    tool, arguments = string_at(block, "name"), decoded(block.get("arguments"))
    # The id is a name, or as in `openclaw:core:web_fetch`.
    if tool == _WRAPPER_TOOL and (wrapped := string_at(arguments, "id").rpartition(":")[2]):
        tool, arguments = wrapped, decoded(arguments.get("args"))
    return make.call(tool, arguments, block.get("id"))


def _result_text(text: str) -> str:
    """The markers around text from outside stay, since they say that it is untrusted."""
    text = _NOTICE.sub("", text, count=1) if _NOTICE.match(text) else text
    if marked := _MARKED.fullmatch(text):
        opening, inside, closing = marked.groups()
        return "\n".join([opening, _unpacked(inside), closing])
    return _unpacked(text)


def _unpacked(text: str) -> str:
    """In JSON a line break is `\\n` and joins two words. The wrapper puts a tool's JSON inside its own."""
    result = _as_object(text)
    if "tool" in result and (own := content_text(object_at(result, "result").get("content"))):
        text, result = own, _as_object(own)
    return _NOTICE.sub("", flattened(result) or text)


def _as_object(text: str) -> dict[str, Any]:
    value = decoded(text) if text.startswith("{") else None
    return value if isinstance(value, dict) else {}
