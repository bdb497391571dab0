"""The rows of Codex's rollouts. `codex_sessions.py` finds the files."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from memgit.conversations.building import TurnMaker, as_echoes, read_version, safe_id
from memgit.conversations.problems import NotUnderstoodError
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import as_list, decoded, flattened, object_at, string_at
from memgit.formats.transcripts import content_text
from memgit.patterns import lazy_pattern

_KINDS = ("session_meta", "event_msg", "response_item", "turn_context", "world_state", "compacted")
_SILENT_ITEMS = ("Reasoning", "ContextCompaction", "HookPrompt", "Plan")
_QUESTION_TOOL = "request_user_input"
_INJECTED = lazy_pattern(
    r"(?s)<(environment_context|user_instructions|subagent_notification|turn_aborted|hook_prompt|skill)[\s>]"
    r".*?(?:</\1>|\Z)"
)
_INSTRUCTIONS = "# AGENTS.md instructions for "
# An editor puts the open files before this.
_BEFORE_REQUEST = "## My request for Codex:"
_FIRST_VERSION_SEEN_WITH_ITEMS = (0, 177)


class ForkPoint(NamedTuple):
    """A fork goes on from this offset in another conversation's rollout, and has no copy of the rows before it."""

    conversation: str
    offset: int


class Rollout(NamedTuple):
    """What a rollout's first row says about how to read the rest."""

    prompter: Speaker = Speaker.USER
    has_items: bool = True
    """Older versions record events and the model's calls, and no `item_completed`."""
    folder: str = ""
    forked_at: ForkPoint | None = None

    @classmethod
    def from_first_row(cls, record: Any) -> "Rollout":
        meta = object_at(record, "payload")
        started_by = string_at(meta, "thread_source")
        if started_by == "subagent" or "subagent" in object_at(meta, "source"):
            prompter = Speaker.MODEL
        else:
            prompter = Speaker.USER if started_by in ("", "user") else Speaker.UNKNOWN
        is_old = () < read_version(string_at(meta, "cli_version")) < _FIRST_VERSION_SEEN_WITH_ITEMS
        mode = string_at(meta, "history_mode") or ("legacy" if is_old else "")
        base = object_at(meta, "history_base")
        offset = base.get("end_byte_offset")
        forked_at = ForkPoint(safe_id(base.get("thread_id")), offset) if isinstance(offset, int) else None
        return cls(prompter, mode != "legacy", string_at(meta, "cwd"), forked_at)

    def read_record(self, conversation: str, record: Mapping[str, Any]) -> list[Turn] | None:
        kind = string_at(record, "type")
        payload = object_at(record, "payload")
        if kind not in _KINDS:
            return None
        if kind == "response_item":
            return self._read_response(conversation, record, payload)
        if kind != "event_msg":
            return []
        if payload.get("type") == "item_completed":
            turns = self._read_item(conversation, record, payload)
            # A fork may start with a copy of its parent's rows.
            is_copy = safe_id(payload.get("thread_id")) not in ("", conversation)
            return as_echoes(turns) if turns and is_copy else turns
        return self._read_event(conversation, record, payload)

    def _read_item(self, conversation: str, record: Mapping[str, Any], payload: Mapping[str, Any]) -> list[Turn] | None:
        item = object_at(payload, "item")
        kind = string_at(item, "type")
        if kind in _SILENT_ITEMS:
            return []
        if not kind:
            raise NotUnderstoodError
        call_id = item.get("id") or payload.get("turn_id")
        folder = unquote(string_at(item, "cwd").removeprefix("file://")) or self.folder
        make = TurnMaker(conversation, call_id, record.get("timestamp"), folder)
        if kind == "UserMessage":
            return self._read_prompt(make, _words_of(item))
        if kind == "AgentMessage":
            return make.words(Speaker.MODEL, _words_of(item))
        if kind == "FileChange":
            return [_read_file_change(make, item.get("changes"), call_id)]
        # The names are those that its hooks are given.
        if kind == "CommandExecution":
            call = make.call("Bash", {"command": item.get("command")}, call_id)
            output = next(filter(None, (string_at(item, key) for key in ("aggregated_output", "stdout", "output"))), "")
        elif kind == "McpToolCall":
            tool = f"mcp__{string_at(item, 'server')}__{string_at(item, 'tool')}"
            call = make.call(tool, decoded(item.get("arguments")), call_id)
            output = _mcp_output(item.get("result"))
        elif kind == "WebSearch":
            call = make.call(kind, {"url": string_at(item.get("action"), "url"), "query": item.get("query")}, call_id)
            output = flattened(item.get("results"))
        else:
            return None
        return [call, make.result(output, call_id, call.tool)._replace(target=call.target)]

    def _read_event(self, conversation: str, record: Mapping[str, Any], payload: Mapping[str, Any]) -> list[Turn]:
        kind = payload.get("type")
        if self.has_items or kind not in ("user_message", "agent_message"):
            return []
        # Such a message has no id.
        time = string_at(record, "timestamp")
        make = TurnMaker(conversation, time and f"{kind}-{time}", time)
        text = string_at(payload, "message")
        return self._read_prompt(make, text) if kind == "user_message" else make.words(Speaker.MODEL, text)

    def _read_response(
        self, conversation: str, record: Mapping[str, Any], payload: Mapping[str, Any]
    ) -> list[Turn] | None:
        """These repeat the items, but for a question to the user. Their messages include injected context."""
        kind = string_at(payload, "type")
        call_id = payload.get("call_id")
        if kind == "message":
            # A file with these and no turn is in a format that is not known.
            return None if payload.get("role") == "assistant" else []
        if kind in ("function_call", "custom_tool_call"):
            tool = string_at(payload, "name")
            if self.has_items and tool != _QUESTION_TOOL:
                return []
            make = TurnMaker(conversation, call_id, record.get("timestamp"), self.folder)
            return [make.call(tool, decoded(payload.get("arguments")) or payload.get("input"), call_id)]
        if kind in ("function_call_output", "custom_tool_call_output"):
            output = content_text(payload.get("output"))
            answers = object_at(decoded(output), "answers") if output.startswith('{"answers"') else {}
            if self.has_items and not answers:
                return []
            make = TurnMaker(conversation, call_id, record.get("timestamp"), self.folder)
            return [make.result(_answers_text(answers) or output, call_id)]
        return []

    def _read_prompt(self, make: TurnMaker, prompt: str) -> list[Turn]:
        return make.words(self.prompter, users_words(prompt))


def users_words(prompt: str) -> str:
    if prompt.startswith(_INSTRUCTIONS):
        return ""
    return _INJECTED.sub("", prompt.rpartition(_BEFORE_REQUEST)[2]).strip()


def _words_of(item: Mapping[str, Any]) -> str:
    content = item.get("content", item.get("text", item.get("message")))
    if not isinstance(content, str | list):
        raise NotUnderstoodError
    return content_text(content)


def _read_file_change(make: TurnMaker, changes: Any, call_id: Any) -> Turn:
    paths = list(changes) if isinstance(changes, dict) else [string_at(change, "path") for change in as_list(changes)]
    edits = list(changes.values()) if isinstance(changes, dict) else as_list(changes)
    texts = [string_at(edit, key) for edit in edits for key in ("unified_diff", "diff", "content")]
    arguments = {"path": paths[0] if paths else "", "more": paths[1:] + list(filter(None, texts))}
    return make.call("apply_patch", arguments, call_id)


def _mcp_output(result: Any) -> str:
    content = result.get("content") if isinstance(result, dict) else result
    return content_text(content) or flattened(object_at(result, "structuredContent"))


def _answers_text(answers: Mapping[str, Any]) -> str:
    """Each is under the id of its question, as in `{"db_port": {"answers": ["5433"]}}`."""
    lines = []
    for question, answer in answers.items():
        chosen = answer.get("answers") if isinstance(answer, dict) else answer
        lines.append(f"{question.replace('_', ' ')}: {flattened(chosen)}")
    return "\n".join(lines)
