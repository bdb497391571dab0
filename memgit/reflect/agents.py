"""The agent that a run names: finding its program, and asking it for a reply in a staging folder."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memgit.agents.flags import agent_flags
from memgit.agents.process import Stop
from memgit.agents.programs import CLAUDE, CODEX, COMMAND, Call, Program, ProgramError, command_label, named_program
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.patterns import lazy_pattern
from memgit.reflect.staging import TEMP_PREFIX, StagingFolder
from memgit.reflect.supervisor import Supervisor

_MAX_OUTPUT_MIB = 16
MAX_OUTPUT_BYTES = _MAX_OUTPUT_MIB * 1024 * 1024
_DEFAULT_MODELS = {CODEX: "gpt-5.6-sol", CLAUDE: "opus"}
# Such as `gpt-5.6-sol` or `opus[1m]`. It cannot start with a dash, and so cannot pass for a flag.
_MODEL_NAME = lazy_pattern(r"[A-Za-z0-9][\w.:/@\[\]-]{0,127}", re.ASCII)


@dataclass(frozen=True)
class Agent:
    program: Program
    model: str | None

    @property
    def label(self) -> str:
        """What commits and reports record."""
        if self.program.kind == COMMAND:
            return command_label(self.program.argv)
        return f"{self.program.kind}:{self.model}"

    def ask(self, request: Mapping[str, Any], staging: StagingFolder, supervisor: Supervisor) -> bytes:
        """Run a fresh process in the staging folder's workspace and return its reply, unparsed."""
        call = Call(
            stdin=self._render(request).encode(),
            reply_schema=request["reply_schema"],
            flags=agent_flags(self.program.kind, self.model, staging.workspace, may_write=bool(staging.writable)),
            who="the agent",
            scratch_prefix=TEMP_PREFIX,
            timeout_seconds=supervisor.seconds_left,
            cwd=staging.workspace,
            max_output_bytes=MAX_OUTPUT_BYTES,
            cancelled=supervisor.cancelled,
        )
        try:
            return self.program.ask(call).data
        except ProgramError as error:
            raise _as_refusal(error, self.program.kind) from None

    def _render(self, request: Mapping[str, Any]) -> str:
        """A command reads the request as JSON. Claude Code and Codex get it as a prompt, instructions first."""
        if self.program.kind == COMMAND:
            return json.dumps(request)
        facts = {key: value for key, value in request.items() if key != "instructions"}
        return f"{request['instructions']}\n# The request\n\n{json.dumps(facts, indent=1)}\n"


def named_agent(name: str, model: str | None, env: Mapping[str, str]) -> Agent:
    """Return the agent for `codex`, `claude` or `cmd:COMMAND`, or raise if its program cannot be run."""
    if model is not None and not _MODEL_NAME.fullmatch(model):
        raise UsageError("bad-model", f"{model!r} is not the name of a model", "try --model gpt-5.6-sol")
    if name not in (CLAUDE, CODEX) and not name.startswith("cmd:"):
        raise UsageError("bad-agent", f"{name!r} is not an agent", "use codex, claude or cmd:COMMAND")
    program = _with_absolute_paths(named_program(name, env))
    return Agent(program, model or _DEFAULT_MODELS.get(program.kind))


def out_of_time(message: str) -> RefusedError:
    return RefusedError("deadline", message, "allow more time with --timeout SECONDS or --no-timeout")


def _as_refusal(error: ProgramError, kind: str) -> RefusedError:
    """A limit that memgit set has a code of its own."""
    if error.stop is Stop.DEADLINE:
        return out_of_time("the agent ran past the deadline")
    if error.stop is Stop.OUTPUT:
        return RefusedError("too-much-output", f"the agent printed more than {_MAX_OUTPUT_MIB} MiB")
    hint = "" if kind == COMMAND else f"check that `{kind}` works by itself, with this model; then run again"
    return RefusedError("agent-failed", str(error), hint)


def _with_absolute_paths(program: Program) -> Program:
    """The agent starts in its workspace, where the `agent.py` of `python agent.py` would not be found."""
    name, *arguments = program.argv
    executable = shutil.which(os.path.expanduser(name), path=program.env.get("PATH"))  # noqa: PTH111
    if executable is None:
        hint = "install it, or check its path and that it is executable"
        raise NotFoundError("no-agent", f"{name} is not a program that can be run", hint)
    argv = [str(Path(executable).absolute())]
    argv += [_absolute_if_file(argument) for argument in arguments]
    return replace(program, argv=argv)


def _absolute_if_file(argument: str) -> str:
    path = os.path.expanduser(argument)  # noqa: PTH111
    return str(Path(path).absolute()) if os.path.isfile(path) else argument  # noqa: PTH113
