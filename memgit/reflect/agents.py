"""Starting an agent: Codex, Claude Code, or any command that reads a request and prints a reply."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memgit.agents.process import Stop, child_environment, run_process
from memgit.agents.programs import CLAUDE_VARIABLES, CODEX_VARIABLES, split_command
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.messages import excerpt
from memgit.patterns import lazy_pattern
from memgit.reflect.staging import Stage
from memgit.reflect.supervisor import Supervisor
from memgit.reflect.trees import read_regular
from memgit.secrets import hide_secrets

MAX_OUTPUT_BYTES = 16 * 1024 * 1024
_DEFAULT_MODELS = {"codex": "gpt-5.6-sol", "claude": "opus"}
_MODEL = lazy_pattern(r"[A-Za-z0-9][\w.:/@\[\]-]{0,127}", re.ASCII)
_CODEX_SETTINGS = (
    "approval_policy=never",
    "model_reasoning_effort=max",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=true",
)
_CLAUDE_SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "autoAllowBashIfSandboxed": True,
    "allowUnsandboxedCommands": False,
}


@dataclass(frozen=True)
class Agent:
    """`kind` is `codex`, `claude` or `cmd`."""

    kind: str
    argv: Sequence[str]
    model: str | None
    env: Mapping[str, str]

    @property
    def label(self) -> str:
        """What commits and reports record. A command's arguments stay out, since they may hold a key."""
        return f"cmd:{Path(self.argv[0]).name}" if self.kind == "cmd" else f"{self.kind}:{self.model}"

    def ask(self, request: Mapping[str, Any], stage: Stage, supervisor: Supervisor) -> bytes:
        """Run a fresh process in the stage and return its reply, unparsed."""
        if self.kind == "cmd":
            return self._run((), json.dumps(request), (), stage, supervisor)
        facts = {key: value for key, value in request.items() if key != "instructions"}
        prompt = f"{request['instructions']}\n# The request\n\n{json.dumps(facts, indent=1)}\n"
        schema = json.dumps(request["reply_schema"])
        return (self._codex if self.kind == "codex" else self._claude)(prompt, schema, stage, supervisor)

    def _codex(self, prompt: str, schema: str, stage: Stage, supervisor: Supervisor) -> bytes:
        with TemporaryDirectory(prefix="memgit-reflect-") as folder:
            schema_file, reply_file = Path(folder, "schema.json"), Path(folder, "reply.json")
            schema_file.write_text(schema, "utf-8")
            flags = ["exec", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"]
            flags += ["--json", "--model", str(self.model), "-C", str(stage.workspace)]
            flags += ["--sandbox", "workspace-write" if stage.writable else "read-only"]
            flags += [part for setting in _CODEX_SETTINGS for part in ("-c", setting)]
            flags += ["--output-schema", str(schema_file), "--output-last-message", str(reply_file), "-"]
            self._run(flags, prompt, CODEX_VARIABLES, stage, supervisor)
            return read_regular(reply_file, MAX_OUTPUT_BYTES) or b""

    def _claude(self, prompt: str, schema: str, stage: Stage, supervisor: Supervisor) -> bytes:
        # Edits are accepted in the current folder alone, and with -p nobody is there to allow others.
        flags = ["-p", "--safe-mode", "--no-session-persistence", "--strict-mcp-config", "--output-format", "json"]
        flags += ["--tools", "Read,Glob,Grep,Bash" + ",Edit,Write" * bool(stage.writable)]
        flags += ["--allowedTools", "Read,Glob,Grep", "--permission-mode", "acceptEdits"]
        flags += ["--settings", json.dumps({"sandbox": _CLAUDE_SANDBOX})]
        flags += ["--model", str(self.model), "--effort", "max", "--json-schema", schema]
        output = self._run(flags, prompt, CLAUDE_VARIABLES, stage, supervisor)
        try:
            return json.dumps(json.loads(output)["structured_output"]).encode()
        except (ValueError, LookupError, TypeError, RecursionError):
            raise RefusedError("bad-reply", "claude printed no structured reply") from None

    def _run(
        self, flags: Sequence[str], stdin: str, variables: Sequence[str], stage: Stage, supervisor: Supervisor
    ) -> bytes:
        done = run_process(
            [*self.argv, *flags],
            env=child_environment(self.env, variables),
            cwd=stage.workspace,
            stdin=stdin.encode(),
            timeout_seconds=supervisor.seconds_left,
            max_output_bytes=MAX_OUTPUT_BYTES,
            cancelled=supervisor.cancelled,
        )
        if done.stop is Stop.DEADLINE:
            raise out_of_time("the agent ran past the deadline")
        if done.stop is Stop.OUTPUT:
            raise RefusedError("too-much-output", f"the agent printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        if done.problem:
            # Stdout is the agent's working, which is never shown.
            said = hide_secrets(done.stderr[-20_000:].decode("utf-8", "replace")).strip().splitlines()
            detail = f" ({excerpt(said[-1], 200)})" if said else ""
            raise RefusedError("agent-failed", f"the agent {done.problem}{detail}")
        return done.stdout


def named_agent(name: str, model: str | None, env: Mapping[str, str]) -> Agent:
    if model is not None and not _MODEL.fullmatch(model):
        raise UsageError("bad-model", f"{model!r} is not the name of a model", "try --model gpt-5.6-sol")
    if name in _DEFAULT_MODELS:
        kind, argv = name, [name]
    elif name.startswith("cmd:"):
        kind, argv = "cmd", split_command(name[4:])
    else:
        raise UsageError("bad-agent", f"{name!r} is not an agent", "use codex, claude or cmd:COMMAND")
    program = shutil.which(os.path.expanduser(argv[0]), path=env.get("PATH"))  # noqa: PTH111
    if program is None:
        raise NotFoundError("no-agent", f"{argv[0]} is not a program that can be run", "check its path and mode")
    # The agent starts in its workspace, where the `agent.py` of `python agent.py` would not be found.
    argv = [str(Path(program).absolute()), *map(_anchored, argv[1:])]
    return Agent(kind, argv, model or _DEFAULT_MODELS.get(kind), env)


def read_prompt(*names: str) -> str:
    return "\n".join((files("memgit.reflect") / "prompts" / f"{name}.md").read_text("utf-8") for name in names)


def out_of_time(message: str) -> RefusedError:
    return RefusedError("deadline", message, "allow more time with --timeout SECONDS or --no-timeout")


def _anchored(argument: str) -> str:
    path = os.path.expanduser(argument)  # noqa: PTH111
    return str(Path(path).absolute()) if os.path.isfile(path) else argument  # noqa: PTH113
