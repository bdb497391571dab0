"""Claude Code: `projects/NAME/ID.jsonl`, beside the memory."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from memgit.conversations.jsonl import JsonlTranscript
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Speaker, Turn

_TARGET_KEYS = ("file_path", "url", "path", "command")


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    if owner.root.match("projects/-*/memory"):
        for file in sorted(owner.root.parent.glob("*.jsonl")):
            with suppress(OSError):
                yield JsonlTranscript.at(file, file.stem, read_record)


def read_record(conversation: str, record: Mapping[str, Any]) -> list[Turn]:
    if record.get("type") not in ("user", "assistant") or record.get("isMeta") or record.get("isCompactSummary"):
        return []
    speaker = Speaker.USER if record["type"] == "user" else Speaker.MODEL
    said = Turn(conversation, record["uuid"], speaker, "", datetime.fromisoformat(record["timestamp"]))
    turns = []
    for block in _blocks(record["message"]["content"]):
        if block["type"] == "text":
            turns.append(said._replace(text=block["text"]))
        elif block["type"] == "tool_use":
            arguments = block["input"]
            target = next(filter(None, map(arguments.get, _TARGET_KEYS)), "")
            text = "\n".join(map(str, arguments.values()))
            turns.append(said._replace(text=text, tool=block["name"], target=target, call=block["id"]))
        elif block["type"] == "tool_result":
            text = "\n".join(part.get("text", "") for part in _blocks(block["content"]))
            turns.append(said._replace(speaker=Speaker.TOOL, text=text, call=block["tool_use_id"]))
    return turns


def _blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
