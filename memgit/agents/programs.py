"""Asking a program for a reply: Claude Code, Codex, or any command that reads a request and prints one.

Judges and reflect's staged agents both run through `Program.ask`. All that sets them apart is in the `Call`.
"""

import json
import shlex
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from memgit.agents import claude, codex
from memgit.agents.causes import Quoter, json_records, keys_in, parse_json, stated_error
from memgit.agents.process import MAX_OUTPUT_BYTES, Finished, Stop, child_environment, run_process
from memgit.agents.trees import read_regular
from memgit.errors import RefusedError, UsageError

CLAUDE = "claude"
CODEX = "codex"
COMMAND = "cmd"


class ProgramError(Exception):
    """A program did not succeed. `stop` is None if it ended by itself."""

    def __init__(self, message: str, stop: Stop | None) -> None:
        super().__init__(message)
        self.stop = stop


@dataclass(frozen=True, kw_only=True)
class Call:
    """One run of a program, which is fed `stdin`."""

    stdin: bytes
    reply_schema: Mapping[str, Any]
    flags: Sequence[str]
    """What confines the program, from `memgit.agents.flags`. The runner adds the flags for the reply."""
    who: str
    """How a message names the program, as in "the agent"."""
    scratch_prefix: str
    """Names the temporary folder that a run of Claude Code or Codex gets."""
    timeout_seconds: float | None
    cwd: Path | None = None
    """If None, Claude Code and Codex start in their temporary folder, and a command in the current one."""
    max_output_bytes: int = MAX_OUTPUT_BYTES
    is_judge: bool = False
    """A judge gets no files, and a failure may quote what it said. An agent's working is never shown."""
    cancelled: threading.Event | None = None


class Reply(NamedTuple):
    data: bytes
    """Unparsed. It is empty if a command printed nothing at all."""
    quoter: Quoter
    """For a message about `data`."""


@dataclass(frozen=True)
class Program:
    """`kind` is `CLAUDE`, `CODEX` or `COMMAND`. Only a few variables of `env` reach the program."""

    kind: str
    argv: Sequence[str]
    env: Mapping[str, str]

    def ask(self, call: Call) -> Reply:
        """Run a fresh process and return its reply.

        Raises `ProgramError` if the program fails, and `RefusedError` if the user's settings for it cannot be used,
        or if it ends without a reply. Each names the cause.
        """
        if self.kind == COMMAND:
            return self._ask_command(call)
        with TemporaryDirectory(prefix=call.scratch_prefix) as scratch:
            if self.kind == CLAUDE:
                return self._ask_claude(call, Path(scratch))
            return self._ask_codex(call, Path(scratch))

    def _ask_command(self, call: Call) -> Reply:
        env = child_environment(self.env)
        quoter = Quoter(keys_in(env))
        finished = self._run(call, [], env, call.cwd)
        cause = stated_error(parse_json(finished.stdout)) if call.is_judge else ""
        _require_success(call, finished, cause, quoter)
        if cause:
            raise _no_reply(call, quoter.quote(cause))
        if not finished.stdout.strip() and finished.stderr.strip():
            raise _no_reply(call, quoter.quote_ending(finished.stderr))
        return Reply(finished.stdout, quoter)

    def _ask_claude(self, call: Call, scratch: Path) -> Reply:
        env = claude.environment(self.env, is_judge=call.is_judge)
        quoter = Quoter(keys_in(env))
        finished = self._run(call, ["--json-schema", json.dumps(call.reply_schema)], env, call.cwd or scratch)
        result = claude.read_result(finished.stdout)
        cause = claude.stated_cause(result)
        if not cause and result.get("result") and result.get("structured_output") is None:
            cause = f"it said: {result['result']}" if call.is_judge else "it answered in prose"
        _require_success(call, finished, cause, quoter)
        if result.get("structured_output") is not None:
            return Reply(json.dumps(result["structured_output"]).encode(), quoter)
        raise _no_reply(call, quoter.quote(cause) or _quote_output(call, finished, quoter))

    def _ask_codex(self, call: Call, scratch: Path) -> Reply:
        schema_file = scratch / "schema.json"
        reply_file = scratch / "reply.json"
        schema_file.write_text(json.dumps(call.reply_schema), "utf-8")
        # The last argument has Codex read its prompt from stdin.
        reply_flags = ["--output-schema", str(schema_file), "--output-last-message", str(reply_file), "-"]
        if call.is_judge:
            call = replace(call, stdin=codex.without_mentions(call.stdin))
        with codex.temporary_home(self.env, call.scratch_prefix, is_judge=call.is_judge) as setup:
            finished = self._run(call, [*setup.flags, *reply_flags], setup.env, call.cwd or scratch)
        quoter = Quoter([*keys_in(setup.env), *setup.keys])
        cause = codex.stated_cause(finished.stdout)
        _require_success(call, finished, cause, quoter)
        if data := read_regular(reply_file, call.max_output_bytes):
            return Reply(data, quoter)
        raise _no_reply(call, quoter.quote(cause) or "the model may have refused, which Codex does not report")

    def _run(self, call: Call, own_flags: Sequence[str], env: Mapping[str, str], cwd: Path | None) -> Finished:
        return run_process(
            [*self.argv, *call.flags, *own_flags],
            env=env,
            cwd=cwd,
            stdin=call.stdin,
            timeout_seconds=call.timeout_seconds,
            max_output_bytes=call.max_output_bytes,
            cancelled=call.cancelled,
        )


def named_program(name: str, env: Mapping[str, str]) -> Program:
    """Return the program for `claude`, `codex` or `cmd:COMMAND`. The caller has ruled out any other name."""
    kind, _, command = name.partition(":")
    argv = split_command(command) if kind == COMMAND else [kind]
    return Program(kind, argv, env)


def command_label(argv: Sequence[str]) -> str:
    """Return what commits and reports record of a command. Its arguments stay out, since they may hold a key."""
    return f"{COMMAND}:{Path(argv[0]).name}"


def split_command(command: str) -> list[str]:
    """Split a command as a shell would. No shell runs it."""
    try:
        argv = shlex.split(command)
    except ValueError:
        argv = []
    if not argv:
        raise UsageError("bad-command", "the command is empty, or has an unclosed quote", "try cmd:./my-program")
    return argv


def _require_success(call: Call, finished: Finished, stated_cause: str, quoter: Quoter) -> None:
    if finished.problem:
        cause = quoter.quote(stated_cause) or _quote_output(call, finished, quoter)
        raise ProgramError(_with_cause(f"{call.who} {finished.problem}", cause), finished.stop)


def _quote_output(call: Call, finished: Finished, quoter: Quoter) -> str:
    """Stderr comes last, and so counts for most. It may hold only a warning, though, with the cause on stdout."""
    is_only_counters = any("usage" in record for record in json_records(finished.stdout))
    outputs = [finished.stdout, finished.stderr] if call.is_judge and not is_only_counters else [finished.stderr]
    return quoter.quote_ending(b"\n".join(outputs))


def _no_reply(call: Call, cause: str) -> RefusedError:
    return RefusedError("bad-reply", _with_cause(f"{call.who} gave no structured reply", cause))


def _with_cause(problem: str, cause: str) -> str:
    return f"{problem} ({cause})" if cause else problem
