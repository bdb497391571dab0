"""Judges that are programs: Claude Code, Codex, or any command that reads a request and prints a reply."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memgit.agents.process import MAX_OUTPUT_BYTES, child_environment, run_process
from memgit.agents.protocol import judge_failed
from memgit.errors import UsageError
from memgit.messages import excerpt
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets

CLAUDE_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR"),
)
CODEX_VARIABLES = ("CODEX_HOME", "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_KEY_NAME = lazy_pattern("KEY|TOKEN|SECRET|PASS", re.IGNORECASE)
_TAIL_BYTES = 16_000


def split_command(command: str) -> list[str]:
    """Split a command as a shell would. No shell runs it."""
    try:
        argv = shlex.split(command)
    except ValueError:
        argv = []
    if not argv:
        raise UsageError("bad-command", "the command is empty, or has an unclosed quote", "try cmd:./my-program")
    return argv


@dataclass(frozen=True)
class Programs:
    env: Mapping[str, str]
    timeout_seconds: float

    def command(self, argv: Sequence[str], request: Mapping[str, Any]) -> str:
        return self._run(argv, request, (), None)

    def claude(self, request: Mapping[str, Any]) -> Any:
        schema = json.dumps(request["answer_schema"])
        # --safe-mode keeps the user's hooks and memory out of the judge, and their login in.
        argv = ["claude", "-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--output-format", "json"]
        with TemporaryDirectory(prefix="memgit-judge-") as folder:
            output = self._run([*argv, "--json-schema", schema], request, CLAUDE_VARIABLES, Path(folder))
        try:
            return json.loads(output)["structured_output"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise judge_failed("claude printed no structured answer") from None

    def codex(self, request: Mapping[str, Any]) -> str:
        with TemporaryDirectory(prefix="memgit-judge-") as folder:
            schema, reply = Path(folder, "schema.json"), Path(folder, "reply.json")
            schema.write_text(json.dumps(request["answer_schema"]), "utf-8")
            argv = ["codex", "exec", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral"]
            argv += ["--ignore-user-config", "--ignore-rules", "--output-schema", str(schema)]
            self._run([*argv, "--output-last-message", str(reply), "-"], request, CODEX_VARIABLES, Path(folder))
            if not reply.is_file() or reply.stat().st_size > MAX_OUTPUT_BYTES:
                raise judge_failed("codex left no answer, or one that is far too long")
            return reply.read_text("utf-8", "replace")

    def _run(self, argv: Sequence[str], request: Mapping[str, Any], variables: Sequence[str], cwd: Path | None) -> str:
        stdin = json.dumps(request, ensure_ascii=False).encode("utf-8", "replace")
        env = child_environment(self.env, variables)
        done = run_process(argv, env=env, cwd=cwd, stdin=stdin, timeout_seconds=self.timeout_seconds)
        if done.problem:
            said = _last_line(done.stderr or done.stdout, env)
            detail = f" ({said})" if said else ""
            raise judge_failed(f"the judge {Path(argv[0]).name} {done.problem}{detail}")
        return done.stdout.decode("utf-8", "replace")


def _last_line(output: bytes, env: Mapping[str, str]) -> str:
    """Return how a program's complaint ends, without any secret or any key that it was given."""
    tail = output[-_TAIL_BYTES:].decode("utf-8", "replace")
    if len(output) > _TAIL_BYTES:
        # The cut may have taken the prefix by which a token is known.
        tail = re.sub(r"\A\S*", "", tail)
    for name, value in env.items():
        if value.strip() and _KEY_NAME.search(name):
            tail = tail.replace(value.strip(), HIDDEN)
    return excerpt(hide_secrets(tail).strip().rpartition("\n")[2], 200)
