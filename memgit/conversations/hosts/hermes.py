"""Hermes: the table `messages` of `state.db` in its home. A turn's id is its row's."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from memgit.conversations.building import TurnMaker, as_echoes, safe_id
from memgit.conversations.database import MessageTable, Record, SessionTranscript, open_database, text_of
from memgit.conversations.places import HERMES_LAYOUTS, home_of_store, records_in
from memgit.conversations.problems import NotUnderstoodError, tell_not_understood
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.formats.json_values import as_list, decoded, flattened, object_at, string_at
from memgit.formats.transcripts import content_text
from memgit.patterns import lazy_pattern
from memgit.store.claude.home import real_path

_NEEDED = {"id", "session_id", "role", "content"}
_SMALL = ("role", "tool_call_id", "tool_name", "timestamp", "active", "compacted", "observed")
_LARGE = ("content", "tool_calls")
_OF_SESSION = ("source", "parent_session_id", "chat_type", "cwd")

# Where a prompt comes from a program, or from whoever writes in.
_NOT_THE_USER = ("cron", "curator", "kanban", "webhook")
_SHARED_CHATS = ("group", "channel", "forum")
# What Hermes itself puts in a user's row: a job's prompt, a subagent's report, the end of a background process.
_FROM_PROGRAMS = ("[IMPORTANT:", "[SYSTEM:", "[ASYNC DELEGATION", "[Continuing toward")
# It also describes a picture or a recording that the user sent.
_RELAYED = (*_FROM_PROGRAMS, "[The user ")
_NO_PROMPTS = ("[System: ", "[Your active task list")
# The prompts of its background review, which runs under the id of the user's conversation.
_REVIEW = lazy_pattern(r"Review the conversation above and (?:consider saving|update the skill|update two)")
_CRON_PREAMBLE = lazy_pattern(r"(?s)\A\[IMPORTANT: You are running as a scheduled cron job.*?\]\n\n")
# How it opens a prompt that invokes a skill, and what it puts before the user's own words in it.
_SKILL = lazy_pattern(r'\[IMPORTANT: The user has invoked the "([^"\n]{1,100})" skill')
_BEFORE_INSTRUCTION = "alongside the skill invocation: "
# How it opens content that is JSON, and a summary that stands in for earlier messages.
_JSON = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
# What Hermes answers to a question in the place of a user who is away.
_UNANSWERED = ("[", "The user did not")
_NOTES = lazy_pattern(
    r"(?s)<memory-context>.*?(?:</memory-context>|\Z)"
    r"|\A(?:\[(?:System note: |Note: model was|Replying to[: ]).*?\](?:\n+|\Z))+"
)
_END_OF_SUMMARY = lazy_pattern(r"--- END OF CONTEXT SUMMARY.*---")
_SUMMARY_AFTER_COPY = "[PRIOR CONTEXT"
_UNTRUSTED = lazy_pattern(
    r"(?s)<untrusted_tool_result[^>\n]*>\s*+(?:The following content was[^\n]*\n)?(.*)</untrusted_tool_result>\s*"
)
_SIGNATURE_BYTES = 200
_LATEST_MESSAGES = 10


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    table = _open_messages(_own_database(owner), owner)
    if table is None:
        return
    # Taking a message back changes no more than this column.
    versions = table.sessions("total(active)") if "active" in table.small else table.sessions()
    for session, version in versions.items():
        if safe_id(session):
            yield SessionTranscript(session, version, table, _Session(table, session).read_row)


def find_session(session: str, owner: Owner) -> Iterator[Transcript]:
    """Yield one session, of the store's own home or else the user's, without a look at the others."""
    file = _own_database(owner) or records_in(_users_home(owner), "state.db", owner, is_users=True)
    if table := _open_messages(file, owner):
        yield SessionTranscript(session, "", table, _Session(table, session).read_row)


def latest_sessions(owner: Owner) -> list[str]:
    """Return those of the store's own sessions that have the last few messages, the latest first."""
    table = _open_messages(_own_database(owner), owner)
    query = "SELECT session_id FROM messages ORDER BY id DESC LIMIT ?"
    rows = table.database.select(query, _LATEST_MESSAGES) if table else []
    return list(dict.fromkeys(string_at(row, "session_id") for row in rows))


def _users_home(owner: Owner) -> Path:
    return Path(real_path(owner.env.get("HERMES_HOME") or "~/.hermes", owner.env))


def _own_database(owner: Owner) -> Path | None:
    if owner.layout.name not in HERMES_LAYOUTS:
        return None
    users_home = _users_home(owner)
    home = home_of_store(owner, users_home)
    is_users = home == users_home or home.parent == users_home / "profiles"
    return records_in(home, "state.db", owner, is_users=is_users)


def _open_messages(file: Path | None, owner: Owner) -> MessageTable | None:
    database = open_database(file, owner.problems) if file else None
    if database is None:
        return None
    columns = database.columns("messages")
    if not columns >= _NEEDED:
        # An empty file is a database that Hermes has not set up yet.
        if database.select("SELECT 1 FROM sqlite_master LIMIT 1"):
            tell_not_understood(database.problems, str(database.file))
        return None
    small, large = ([name for name in names if name in columns] for names in (_SMALL, _LARGE))
    return MessageTable(database, "messages", "id", small, large)


class _Session:
    def __init__(self, table: MessageTable, session: Any) -> None:
        self._table = table
        self._id = session

    def read_row(self, conversation: str, row: Mapping[str, Any]) -> list[Turn]:
        make = TurnMaker(conversation, row["id"], row.get("timestamp"), string_at(self._details, "cwd"))
        content = decoded_content(text_of(row["content"]))
        text = flattened(content) if isinstance(content, dict) else content_text(content)
        if row["role"] == "user":
            turns = self._read_prompt(make, without_summary(text), row)
        elif row["role"] == "assistant":
            turns = make.words(Speaker.MODEL, without_summary(text)) + _read_calls(make, row)
        elif row["role"] == "tool":
            tool = string_at(row, "tool_name")
            result = make.result(_result_text(tool, text), row.get("tool_call_id"), tool)
            # With a subagent in the background, this only repeats its brief.
            turns = [result._replace(is_echo=tool == "delegate_task" and "status: dispatched" in result.text)]
        elif row["role"] in ("system", "developer", "session_meta"):
            return []
        else:
            raise NotUnderstoodError
        is_taken_back = row.get("active") == 0 and not row.get("compacted")
        return as_echoes(turns) if is_taken_back or self._is_copy(row) else turns

    def _read_prompt(self, make: TurnMaker, prompt: str, row: Mapping[str, Any]) -> list[Turn]:
        text = _without_additions(prompt)
        source = self._details.get("source")
        if source == "subagent":
            return make.words(Speaker.MODEL, text)
        is_unattended = source in _NOT_THE_USER or str(self._id).startswith("cron_")
        may_be_another = row.get("observed") or self._details.get("chat_type") in _SHARED_CHATS
        is_unsure = is_unattended or may_be_another or text.startswith(_RELAYED)
        return make.words(Speaker.UNKNOWN if is_unsure else Speaker.USER, text)

    def _is_copy(self, row: Mapping[str, Any]) -> bool:
        """Compacting and branching write the messages that they keep again, under new ids."""
        content = row["content"] or b""
        signature = (row["role"], len(content), content[:_SIGNATURE_BYTES], content[-_SIGNATURE_BYTES:])
        return bool(content) and bool(self._first_ids.get(signature, row["id"]) < row["id"])

    @cached_property
    def _first_ids(self) -> dict[tuple[Any, ...], int]:
        """Of the rows that may have been copied, by their role, their size and their two ends."""
        is_branch = self._details.get("source") != "subagent"
        parent = self._details.get("parent_session_id") if is_branch else None
        compacted = "compacted" if "compacted" in self._table.small else "0"
        where = f"((session_id = ? AND {compacted}) OR session_id = ?)"
        rows = f"SELECT id, role, CAST(content AS BLOB) AS data FROM messages WHERE {where} AND typeof(id) = 'integer'"
        ends = f"substr(data, 1, {_SIGNATURE_BYTES}), substr(data, -{_SIGNATURE_BYTES})"
        query = f"SELECT min(id), role, length(data), {ends} FROM ({rows}) GROUP BY 2, 3, 4, 5"
        found = [tuple(row.values()) for row in self._table.database.select(query, self._id, parent)]
        return {row[1:]: row[0] for row in found}

    @cached_property
    def _details(self) -> Record:
        database = self._table.database
        columns = database.columns("sessions")
        wanted = [name for name in _OF_SESSION if name in columns]
        if not wanted or "id" not in columns:
            return {}
        return next(iter(database.select(f"SELECT {', '.join(wanted)} FROM sessions WHERE id = ?", self._id)), {})


def users_words(prompt: str) -> str:
    """Return what the user wrote of a prompt, which for a cron job is its task."""
    text = _CRON_PREAMBLE.sub("", _without_additions(without_summary(prompt).strip()))
    return "" if text.startswith(_FROM_PROGRAMS) else text


def invoked_skill(prompt: str) -> str:
    invoked = _SKILL.match(prompt)
    return invoked[1] if invoked else ""


def decoded_content(content: Any) -> Any:
    is_json = isinstance(content, str) and content.startswith(_JSON)
    return decoded(content.removeprefix(_JSON)) if is_json else content


def _without_additions(prompt: str) -> str:
    if prompt.startswith(_NO_PROMPTS) or _REVIEW.match(prompt):
        return ""
    text = _NOTES.sub("", prompt).strip()
    if not invoked_skill(text):
        return text
    _, has_instruction, instruction = text.rpartition(_BEFORE_INSTRUCTION)
    return instruction if has_instruction else ""


def without_summary(text: str) -> str:
    """The summary of a compaction may be joined to the message that follows it."""
    if text.startswith(_SUMMARY_AFTER_COPY):
        return ""
    if not text.startswith(_SUMMARIES):
        return text
    end = _END_OF_SUMMARY.search(text)
    return text[end.end() :] if end else ""


def _read_calls(make: TurnMaker, row: Mapping[str, Any]) -> list[Turn]:
    calls = []
    for call in as_list(decoded(text_of(row.get("tool_calls")))):
        if isinstance(call, dict):
            function = object_at(call, "function") or call
            arguments = decoded(function.get("arguments")) or function.get("arguments")
            calls.append(make.call(string_at(function, "name"), arguments, call.get("id")))
    return calls


def _result_text(tool: str, text: str) -> str:
    """Most results are JSON, in which a line break is `\\n` and joins two words."""
    if wrapped := _UNTRUSTED.fullmatch(text):
        text = wrapped[1].strip()
    result = decoded(text) if text.startswith(("{", "[")) else None
    if result is None:
        return text
    if tool == "clarify":
        answer = string_at(result, "user_response")
        return f"{string_at(result, 'question')}\n{answer}" if answer and not answer.startswith(_UNANSWERED) else ""
    return string_at(result, "output") or string_at(result, "content") or flattened(result)
