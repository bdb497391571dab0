"""The conversation that runs a command, as its host tells a hook, a shell or an MCP server."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_MAX_ID_CHARS = 200

# For each host, the variables that name the conversation and the tool call.
_VARIABLES = {
    "claude-code": ("CLAUDE_CODE_SESSION_ID", ""),
    "codex": ("CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID"),
    "hermes": ("HERMES_SESSION_ID", ""),
}


class Caller(NamedTuple):
    """`call` is the id of the tool call that writes, and `transcript` a path. A host may give neither."""

    host: str
    conversation: str
    call: str = ""
    transcript: str = ""
    may_be_outdated: bool = False
    """The conversation is the one that started a server, and the `call` may come from a later one."""
    words: str = ""
    """What the call was given to write, if nothing else is known of it."""

    @property
    def name(self) -> str:
        """The conversation's id as a ref can hold it."""
        return re.sub(r"[^\w.:@/=+-]+", "-", self.conversation)[:_MAX_ID_CHARS]


def callers_in_shell(env: Mapping[str, str]) -> list[Caller]:
    """There are several when one host has started another, since the inner one passes on the outer one's variables."""
    # A judge or an agent that memgit started has inherited them too.
    if env.get("MEMGIT_INSIDE"):
        return []
    callers = []
    for host, (conversation, call) in _VARIABLES.items():
        if env.get(conversation, "").strip():
            callers.append(Caller(host, env[conversation], env.get(call, "")))
    return callers


def callers_over_mcp(meta: Mapping[str, object], env: Mapping[str, str], words: str) -> list[Caller]:
    """A server outlives the conversation that its environment names, so what comes with the call goes first."""
    texts = {key: value for key, value in meta.items() if isinstance(value, str) and value}
    if "threadId" in texts:
        return [Caller("codex", texts["threadId"], texts.get("callId", ""))]
    inherited = callers_in_shell(env)
    if call := texts.get("claudecode/toolUseId"):
        started_by = [caller for caller in inherited if caller.host == "claude-code"]
        return [caller._replace(call=call, may_be_outdated=True) for caller in started_by]
    if not inherited and words:
        # Hermes tells its servers nothing.
        return [Caller("hermes", "", words=words)]
    # The call that an environment names is the one that started the server.
    return [caller._replace(call="") for caller in inherited]
