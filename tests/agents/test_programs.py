"""What `claude` and `codex` are started with, and how their failures read, as a judge and as a staged agent."""

import re

import pytest

from tests.agents.test_judges import install

SANDBOX = (
    '{"sandbox": {"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true, '
    '"allowUnsandboxedCommands": false}}'
)
CLAUDE_AGENT = (
    "-p|--safe-mode|--setting-sources|user|--no-session-persistence|--strict-mcp-config|--output-format|json|--tools|%s|"
    f"--allowedTools|Read,Glob,Grep|--permission-mode|acceptEdits|--settings|{SANDBOX}|"
    "--model|opus|--effort|max|--json-schema|SCHEMA"
)
CODEX_AGENT = (
    "exec|--ephemeral|--ignore-rules|--skip-git-repo-check|--json|--model|gpt-5.6-sol|"
    "-C|reflect/workspace|--sandbox|%s|-c|approval_policy=never|-c|model_reasoning_effort=max|"
    "-c|sandbox_workspace_write.exclude_slash_tmp=true|-c|sandbox_workspace_write.exclude_tmpdir_env_var=true|"
    "--output-schema|reflect/schema.json|--output-last-message|reflect/reply.json|-"
)
CLAUDE_JUDGE = (
    "-p|--safe-mode|--setting-sources|user|--no-session-persistence|--strict-mcp-config|--tools||"
    "--output-format|json|--json-schema|SCHEMA"
)
CODEX_JUDGE = (
    "exec|--ephemeral|--ignore-rules|--skip-git-repo-check|--json|--sandbox|read-only|-c|approval_policy=never|"
    "-c|features.shell_tool=false|-c|project_doc_max_bytes=0|"
    "--output-schema|judge/schema.json|--output-last-message|judge/reply.json|-"
)
REPLY_FILE = 'while [ "$1" != --output-last-message ]; do shift; done; reply=$2'


def install_recorder(folder, name):
    return install(folder, name, f'printf "%s\\n" "$(pwd -P)" "$@" > {folder}/call; exit 1')


def recorded(folder):
    """Return the program's current folder and its arguments, without what differs from run to run."""
    text = re.sub(r"/.*/memgit-(judge|reflect)-\w+", r"\1", (folder / "call").read_text())
    cwd, *arguments = re.sub(r'\{"type": "object".*', "SCHEMA", text).splitlines()
    return cwd, "|".join(arguments)


@pytest.mark.parametrize(("name", "arguments"), [("claude", CLAUDE_JUDGE), ("codex", CODEX_JUDGE)])
def test_a_judge_starts_in_a_folder_of_its_own_with_exactly_these_arguments(store, tmp_path, name, arguments):
    store.refused("flush", "--judge", name, env=install_recorder(tmp_path, name))
    assert recorded(tmp_path) == ("judge", arguments)


def test_a_command_that_judges_starts_in_the_current_folder(store, tmp_path):
    store.refused("flush", "--judge", "cmd:mine 'a b'", env=install_recorder(tmp_path, "mine"))
    assert recorded(tmp_path) == (str(store.root), "a b")


@pytest.mark.parametrize(
    ("name", "mode", "arguments"),
    [
        ("claude", "observer", CLAUDE_AGENT % "Read,Glob,Grep,Bash"),
        ("claude", "reflector", CLAUDE_AGENT % "Read,Glob,Grep,Bash,Edit,Write"),
        ("codex", "observer", CODEX_AGENT % "read-only"),
        ("codex", "reflector", CODEX_AGENT % "workspace-write"),
    ],
)
def test_an_agent_starts_in_its_workspace_with_exactly_these_arguments(herd, tmp_path, name, mode, arguments):
    herd.refused("reflect", "run", "athena", "--agent", name, "--mode", mode, env=install_recorder(tmp_path, name))
    assert recorded(tmp_path) == ("reflect/workspace", arguments)


@pytest.mark.parametrize(
    ("name", "body", "agent_code"),
    [
        ("claude", "echo '{}'", "bad-reply"),
        ("codex", "true", "bad-reply"),
        ("codex", f'{REPLY_FILE}; mkfifo "$reply"', "bad-reply"),
        ("codex", f'{REPLY_FILE}; head -c 17000000 /dev/zero > "$reply"', "limit"),
        ("codex", "yes", "too-much-output"),
        ("codex", "exit 3", "agent-failed"),
    ],
)
def test_a_failure_has_the_code_of_whoever_asked(store, herd, tmp_path, name, body, agent_code):
    env = install(tmp_path, name, body)
    assert store.run("--json", "flush", "--judge", name, env=env).json["error"]["code"] == "judge-failed"
    assert herd.run("--json", "reflect", "run", "athena", "--agent", name, env=env).json["error"]["code"] == agent_code


def test_only_a_judges_stdout_is_quoted(store, herd, tmp_path):
    env = install(tmp_path, "claude", "echo 'thinking aloud'; exit 1")
    assert "(thinking aloud)" in store.refused("flush", "--judge", "claude", env=env)
    assert "thinking aloud" not in herd.refused("reflect", "run", "athena", "--agent", "claude", env=env)


def test_an_agents_complaint_never_shows_its_key(herd, tmp_path):
    env = install(tmp_path, "claude", 'echo "bad key $ANTHROPIC_API_KEY" >&2; exit 1') | {"ANTHROPIC_API_KEY": "hush"}
    error = herd.refused("reflect", "run", "athena", "--agent", "claude", "--report", herd.report, env=env)
    assert "bad key" in error
    assert "hush" not in error + herd.report.read_text()
