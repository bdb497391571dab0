"""The flags that confine Claude Code and Codex: tightly for a judge, and to its workspace for a staged agent."""

import json
from pathlib import Path

from memgit.agents.programs import CLAUDE, CODEX, COMMAND

# --safe-mode keeps the user's hooks and memory out of the run, and their login in. It still reads the current
# folder's `.claude/settings.json`, which can name another provider, unless the sources are given.
_CLAUDE_ISOLATED = ("-p", "--safe-mode", "--setting-sources", "user", "--no-session-persistence")
_CLAUDE_JSON = ("--output-format", "json")
_CLAUDE_READ_TOOLS = ("Read", "Glob", "Grep")
_CLAUDE_SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "autoAllowBashIfSandboxed": True,
    "allowUnsandboxedCommands": False,
}

# `memgit.agents.codex` leaves the user's configuration out. --json has errors come as events, apart from the prompt.
_CODEX_ISOLATED = ("exec", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--json")
# Codex refuses to start if it does not know a key on its command line, so these cannot lapse unseen.
_CODEX_JUDGE_SETTINGS = (
    "-c",
    "approval_policy=never",
    "-c",
    "features.shell_tool=false",
    "-c",
    "project_doc_max_bytes=0",
)
_CODEX_AGENT_SETTINGS = (
    "approval_policy=never",
    "model_reasoning_effort=max",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=true",
)

JUDGE_FLAGS = {
    CLAUDE: (*_CLAUDE_ISOLATED, "--strict-mcp-config", "--tools", "", *_CLAUDE_JSON),
    CODEX: (*_CODEX_ISOLATED, "--sandbox", "read-only", *_CODEX_JUDGE_SETTINGS),
    COMMAND: (),
}
"""By kind of program. A judge decides from its request alone, so it may read and change nothing."""


def agent_flags(kind: str, model: str | None, workspace: Path, *, may_write: bool) -> list[str]:
    """Return the flags of a staged agent that starts in `workspace`. A command gets none, and is not confined."""
    if kind == COMMAND:
        return []
    assert model, "Claude Code and Codex have a default"
    if kind == CLAUDE:
        return _claude_agent_flags(model, may_write=may_write)
    return _codex_agent_flags(model, workspace, may_write=may_write)


def _claude_agent_flags(model: str, *, may_write: bool) -> list[str]:
    tools = [*_CLAUDE_READ_TOOLS, "Bash"]
    if may_write:
        tools += ["Edit", "Write"]
    flags = [*_CLAUDE_ISOLATED, "--strict-mcp-config", *_CLAUDE_JSON]
    flags += ["--tools", ",".join(tools), "--allowedTools", ",".join(_CLAUDE_READ_TOOLS)]
    # Edits are accepted in the current folder alone, and with -p nobody is there to allow others.
    flags += ["--permission-mode", "acceptEdits"]
    flags += ["--settings", json.dumps({"sandbox": _CLAUDE_SANDBOX})]
    flags += ["--model", model, "--effort", "max"]
    return flags


def _codex_agent_flags(model: str, workspace: Path, *, may_write: bool) -> list[str]:
    flags = [*_CODEX_ISOLATED, "--model", model, "-C", str(workspace)]
    flags += ["--sandbox", "workspace-write" if may_write else "read-only"]
    for setting in _CODEX_AGENT_SETTINGS:
        flags += ["-c", setting]
    return flags
