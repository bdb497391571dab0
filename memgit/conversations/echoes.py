"""Telling evidence from its echoes: the model's own calls, and what a tool gave back from memory."""

from collections.abc import Iterable, Iterator

from memgit.conversations.building import is_shell
from memgit.conversations.memory_reads import is_search, memory_places
from memgit.conversations.transcript import Owner
from memgit.conversations.turns import Speaker, Turn
from memgit.patterns import lazy_pattern

# These search memory or past conversations.
_MEMORY_TOOL = lazy_pattern(
    r"(?i)(?:.*[_.:-])?memgit(?:[_.:-].*)?|memor(?:y|ies)(?:[_.].*)?|session_search|sessions_(?:history|search)"
)
# What these give back is what the model gave them.
_WRITERS = (
    "write", "edit", "multiedit", "notebookedit", "write_file", "patch", "apply_patch", "skill_manage",
    "todo", "todowrite", "taskcreate", "taskupdate", "update_plan", "exitplanmode", "sessions_spawn",
)  # fmt: skip
_FILE_READERS = ("read", "read_file")
# It would be taken for a value that the file states.
_LINE_NUMBER = lazy_pattern(r"(?m)^ *+\d++(?:[\t|→]|\Z)")
_SEARCH_TOOLS = ("grep", "search_files")
# Their target is some words to look for, and no path.
_WEB_TOOL = lazy_pattern(r"web|browser")
_QUESTION_TOOLS = ("askuserquestion", "clarify", "request_user_input")
_ANSWER = lazy_pattern(r'(?s)(?:User has answered your questions?|Your questions have been answered):\s*(".*")')
_NO_ANSWERS = ("error:", "Error", "<tool_use_error>", "[Request interrupted", "The user ", "No response", "aborted")


def in_context(turns: Iterable[Turn], owner: Owner) -> Iterator[Turn]:
    """Yield consecutive turns, each `completed` by the call that it answers."""
    calls: dict[str, Turn] = {}
    for turn in turns:
        if turn.is_call and turn.call:
            calls[turn.call] = turn
        call = calls.pop(turn.call, None) if turn.speaker is Speaker.TOOL else None
        yield completed(turn, call, owner)


def completed(turn: Turn, call: Turn | None, owner: Owner) -> Turn:
    """Give a result the tool and target of its `call`, and mark the turn if it is an echo.

    The result of a question becomes the user's turn, and that of a search loses its hits in memory.
    """
    if turn.is_call:
        return turn._replace(is_echo=True)
    if turn.speaker is not Speaker.TOOL:
        return turn
    if call:
        turn = turn._replace(tool=call.tool, target=call.target, folder=call.folder or turn.folder)
    tool = turn.tool.lower()
    if turn.is_echo or tool in _WRITERS or _MEMORY_TOOL.fullmatch(tool):
        return turn._replace(is_echo=True)
    if tool in _QUESTION_TOOLS:
        return _as_answer(turn)
    if is_file_reader(tool) and _LINE_NUMBER.match(turn.text) and not turn.text.isdigit():
        turn = turn._replace(text=_LINE_NUMBER.sub("", turn.text).strip())
    if _WEB_TOOL.match(tool):
        return turn
    return _without_memory(turn, call.text if call and call.text else turn.target, owner)


def is_file_reader(tool: str) -> bool:
    return tool.lower() in _FILE_READERS


def _as_answer(result: Turn) -> Turn:
    if not result.text or result.text.startswith(_NO_ANSWERS):
        return result._replace(is_echo=True)
    answer = _ANSWER.match(result.text)
    return result._replace(speaker=Speaker.USER, text=answer[1] if answer else result.text, tool="", target="")


def _without_memory(result: Turn, arguments: str, owner: Owner) -> Turn:
    places = memory_places(owner)
    if is_shell(result.tool):
        is_memory = places.is_read_by(arguments, result.folder)
        is_a_search = is_search(arguments)
    else:
        is_memory = places.has(result.target, result.folder)
        is_a_search = result.tool.lower() in _SEARCH_TOOLS
    if is_memory or not is_a_search:
        return result._replace(is_echo=is_memory)
    rest = places.without_hits(result.text, result.folder)
    return result._replace(text=rest) if rest or not result.text else result._replace(is_echo=True)
