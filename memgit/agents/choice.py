"""Turning the name of a judge into a judge."""

from collections.abc import Mapping
from functools import partial

from memgit.agents.programs import Programs, split_command
from memgit.agents.protocol import Judge
from memgit.errors import UsageError


def named_judge(name: str, env: Mapping[str, str], base_url: str | None, timeout_seconds: float) -> Judge:
    programs = Programs(env, timeout_seconds)
    kind, _, argument = name.partition(":")
    if name in ("claude", "codex"):
        return programs.claude if name == "claude" else programs.codex
    if kind == "cmd":
        return partial(programs.command, split_command(argument))
    if kind == "openai" and argument:
        from memgit.agents.openai import DEFAULT_BASE_URL, Endpoint

        url = env.get("OPENAI_BASE_URL") or base_url or DEFAULT_BASE_URL
        return Endpoint(argument, url, env.get("OPENAI_API_KEY", "").strip(), timeout_seconds)
    hint = "use rules, ask, claude, codex, openai:MODEL or cmd:COMMAND"
    raise UsageError("bad-judge", f"{name!r} is not a judge that can be used here", hint)


def judge_label(name: str) -> str:
    """Return what a commit records. A command's arguments stay out of it, since they may hold a key."""
    if name.startswith("cmd:"):
        return "cmd:" + split_command(name[4:])[0].rpartition("/")[2]
    return name
