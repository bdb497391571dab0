"""Asking a program for a reply: Claude Code, Codex, or any command that reads a request and prints one.

Judges and reflect's staged agents both run through `Program.ask`. All that sets them apart is in the `Call`.
"""

import json
import re
import shlex
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memgit.agents.process import MAX_OUTPUT_BYTES, Stop, child_environment, run_process
from memgit.agents.trees import read_regular
from memgit.errors import RefusedError, UsageError
from memgit.messages import excerpt
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets

CLAUDE = "claude"
CODEX = "codex"
COMMAND = "cmd"

_LOGIN_VARIABLES = {
    CLAUDE: (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_MODEL",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CONFIG_DIR",
    ),
    CODEX: ("CODEX_HOME", "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    COMMAND: (),
}
_KEY_NAME = lazy_pattern("KEY|TOKEN|SECRET|PASS", re.IGNORECASE)
_TAIL_BYTES = 16_000
_MAX_COMPLAINT_CHARS = 200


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
    may_quote_stdout: bool = False
    """Whether a failure may be explained from stdout, when stderr is empty."""
    cancelled: threading.Event | None = None


@dataclass(frozen=True)
class Program:
    """`kind` is `CLAUDE`, `CODEX` or `COMMAND`. Only a few variables of `env` reach the program."""

    kind: str
    argv: Sequence[str]
    env: Mapping[str, str]

    def ask(self, call: Call) -> bytes:
        """Run a fresh process and return its reply, unparsed. It is empty if the program gave none.

        Raises `ProgramError` if the program fails, and `RefusedError` if its reply cannot be unwrapped.
        """
        if self.kind == COMMAND:
            return self._run(call, [], call.cwd)
        with TemporaryDirectory(prefix=call.scratch_prefix) as scratch:
            if self.kind == CLAUDE:
                return self._ask_claude(call, Path(scratch))
            return self._ask_codex(call, Path(scratch))

    def _ask_claude(self, call: Call, scratch: Path) -> bytes:
        stdout = self._run(call, ["--json-schema", json.dumps(call.reply_schema)], call.cwd or scratch)
        try:
            envelope = json.loads(stdout.decode("utf-8", "replace"))
            return json.dumps(envelope["structured_output"]).encode()
        except (ValueError, LookupError, TypeError, RecursionError):
            raise RefusedError("bad-reply", "claude printed no structured reply") from None

    def _ask_codex(self, call: Call, scratch: Path) -> bytes:
        schema_file = scratch / "schema.json"
        reply_file = scratch / "reply.json"
        schema_file.write_text(json.dumps(call.reply_schema), "utf-8")
        # The last argument has Codex read its prompt from stdin.
        reply_flags = ["--output-schema", str(schema_file), "--output-last-message", str(reply_file), "-"]
        self._run(call, reply_flags, call.cwd or scratch)
        return read_regular(reply_file, call.max_output_bytes) or b""

    def _run(self, call: Call, reply_flags: Sequence[str], cwd: Path | None) -> bytes:
        env = child_environment(self.env, _LOGIN_VARIABLES[self.kind])
        finished = run_process(
            [*self.argv, *call.flags, *reply_flags],
            env=env,
            cwd=cwd,
            stdin=call.stdin,
            timeout_seconds=call.timeout_seconds,
            max_output_bytes=call.max_output_bytes,
            cancelled=call.cancelled,
        )
        if not finished.problem:
            return finished.stdout

        output = finished.stderr
        if not output and call.may_quote_stdout:
            output = finished.stdout
        message = f"{call.who} {finished.problem}"
        if complaint := _last_line(output, env):
            message += f" ({complaint})"
        raise ProgramError(message, finished.stop)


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


def _last_line(output: bytes, env: Mapping[str, str]) -> str:
    """Return how a program's complaint ends, without any secret or any key that it was given."""
    tail = output[-_TAIL_BYTES:].decode("utf-8", "replace")
    if len(output) > _TAIL_BYTES:
        # The cut may have taken the prefix by which a token is known, so the first word goes too.
        tail = re.sub(r"\A\S*", "", tail)
    for name, value in env.items():
        if value.strip() and _KEY_NAME.search(name):
            tail = tail.replace(value.strip(), HIDDEN)
    lines = hide_secrets(tail).strip().splitlines()
    return excerpt(lines[-1], _MAX_COMPLAINT_CHARS) if lines else ""
