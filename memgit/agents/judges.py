"""Turning the name of a judge into a judge: a program, or an endpoint."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from memgit.agents.flags import JUDGE_FLAGS
from memgit.agents.programs import (
    CLAUDE,
    CODEX,
    COMMAND,
    Call,
    Program,
    ProgramError,
    command_label,
    named_program,
    split_command,
)
from memgit.agents.protocol import JUDGES_REPLY, Judge, judge_failed, parse_reply
from memgit.errors import RefusedError, UsageError


def named_judge(name: str, env: Mapping[str, str], base_url: str | None, timeout_seconds: float) -> Judge:
    """Return the judge for `claude`, `codex`, `cmd:COMMAND` or `openai:MODEL`. Nothing runs until it is called."""
    kind, _, model = name.partition(":")
    if name in (CLAUDE, CODEX) or kind == COMMAND:
        return partial(_ask_program, named_program(name, env), timeout_seconds)
    if kind == "openai" and model:
        from memgit.agents.openai import DEFAULT_BASE_URL, Endpoint

        url = env.get("OPENAI_BASE_URL") or base_url or DEFAULT_BASE_URL
        key = env.get("OPENAI_API_KEY", "").strip()
        return Endpoint(model, url, key, timeout_seconds)
    hint = "use rules, ask, claude, codex, openai:MODEL or cmd:COMMAND"
    raise UsageError("bad-judge", f"{name!r} is not a judge that can be used here", hint)


def judge_label(name: str) -> str:
    """Return what a commit records of a judge."""
    kind, _, command = name.partition(":")
    return command_label(split_command(command)) if kind == COMMAND else name


def _ask_program(program: Program, timeout_seconds: float, request: Mapping[str, Any]) -> Any:
    call = Call(
        stdin=json.dumps(request, ensure_ascii=False).encode("utf-8", "replace"),
        reply_schema=request["answer_schema"],
        flags=JUDGE_FLAGS[program.kind],
        who=f"the judge {Path(program.argv[0]).name}",
        scratch_prefix="memgit-judge-",
        timeout_seconds=timeout_seconds,
        is_judge=True,
    )
    try:
        reply = program.ask(call)
    except ProgramError as error:
        raise judge_failed(str(error)) from None
    except RefusedError as error:
        raise judge_failed(error.message, *error.hints[:1]) from None
    return parse_reply(reply.data.decode("utf-8", "replace"), JUDGES_REPLY, reply.quoter)
