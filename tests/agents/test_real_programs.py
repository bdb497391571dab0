"""The real `claude`, `codex` and `gh` against a mock on loopback, judged by the requests that it receives.

`make hosts` runs these.
"""

import base64
import json
import os
import shutil
import tempfile

import pytest

from tests.agents.judge import answer
from tests.agents.provider import (
    NO_ANSWERS,
    claude_calls,
    claude_says,
    codex_calls,
    codex_refuses,
    codex_says,
    codex_stops,
    failure,
    serving,
)
from tests.hosts.host import NODE_PROGRAMS, require_isolation
from tests.support import MEMORY

ANSWERS = {"claude": claude_calls("StructuredOutput", NO_ANSWERS), "codex": codex_says(json.dumps(NO_ANSWERS))}
PRIVATE = "heron-in-the-attic"
SKILL = f"---\nname: deploy\ndescription: {PRIVATE}\n---\n{PRIVATE}\n"


@pytest.fixture(autouse=True)
def elsewhere(home, monkeypatch):
    """Stands for every host that the user did not choose: it is the proxy, and forwards nothing."""
    require_isolation()
    monkeypatch.setenv("PATH", f"{NODE_PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    with serving() as other:
        other.replies = [failure(400, "wrong", "Not the chosen provider")]
        monkeypatch.setenv("HTTPS_PROXY", other.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield other
    assert [request.path for request in other.requests] == []


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not on PATH: {', '.join(missing)}")


def environment(name, provider):
    if name == "claude":
        return {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "hush", "CLAUDE_CODE_MAX_RETRIES": "0"}
    return {"OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": "hush"}


def gateway(provider):
    return (
        'model = "gpt-5.5"\nmodel_provider = "ours"\n[model_providers.ours]\nname = "Ours"\nenv_key = "GATE"\n'
        f'base_url = "{provider.url}/ours"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
    )


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_judges_answer_reaches_memory(store, provider, tmp_path, name):
    fact = "The relay accepts at most 7 MB"
    questions = tmp_path / "questions.json"
    store.ok("flush", "--only", "promote", "--questions", questions)
    reply = answer(json.loads(questions.read_text()), [["promote", "7 MB", "promote", {"text": fact}]])
    replies = {"claude": claude_calls("StructuredOutput", reply), "codex": codex_says(json.dumps(reply))}
    provider.replies = [replies[name]]
    store.ok("flush", "--only", "promote", "--judge", name, env=environment(name, provider))
    assert f"- {fact} [source: logs/2026-01-19#mail]\n" in store.read()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_judge_reaches_the_endpoint_in_the_environment_and_is_sent_none_of_the_users_files(
    store, user, provider, elsewhere, monkeypatch, name
):
    instructions = ["AGENTS.md", "CLAUDE.md", ".codex/AGENTS.md", ".codex/AGENTS.override.md", ".claude/CLAUDE.md"]
    others = ["diary.txt", ".claude/rules/a.md", ".codex/memories/memory_summary.md"]
    skills = [f"{folder}/skills/deploy/SKILL.md" for folder in (".agents", ".codex", ".claude")]
    theirs = {
        ".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": elsewhere.url}}),
        ".codex/config.toml": f'openai_base_url = "{elsewhere.url}"',
    }
    files = dict.fromkeys(instructions + others + skills, SKILL)
    user.write(files | {".codex/config.toml": f'developer_instructions = "{PRIVATE}"\nfeatures.memories = true'})
    log = f"### chat\n- Read @{user.root}/diary.txt and @~/AGENTS.md with $deploy or /deploy\n"
    store.commit({**files, **theirs, "memory/logs/2026-01-20.md": log}, message=PRIVATE)
    # Both programs look upwards from their folder, so the worst place for that is inside the clone.
    (store.root / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(store.root / "tmp"))

    provider.replies = [ANSWERS[name]]
    store.ok("flush", "--judge", name, env=environment(name, provider))
    assert "the relay accepts at most 7 MB" in provider.prompts[0].body
    assert "hush" in json.dumps(provider.prompts[0].headers)
    assert PRIVATE not in provider.sent


@pytest.mark.parametrize(
    ("switch", "variables"),
    [
        ("BEDROCK", {"AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true"}),
        ("VERTEX", {"CLOUD_ML_REGION": "europe-west1", "ANTHROPIC_VERTEX_PROJECT_ID": "ours"}),
        ("FOUNDRY", {}),
    ],
)
def test_claude_reaches_the_cloud_that_the_environment_chooses(store, provider, elsewhere, switch, variables):
    env = {f"CLAUDE_CODE_USE_{switch}": "1", f"CLAUDE_CODE_SKIP_{switch}_AUTH": "1", **variables}
    env |= {f"ANTHROPIC_{switch}_BASE_URL": provider.url, **environment("claude", elsewhere)}
    provider.replies = [failure(400, "invalid_request_error", "Seen by our cloud")]
    assert "Seen by our cloud" in store.refused("flush", "--judge", "claude", env=env)


@pytest.mark.parametrize("extra", [{"verbose": True}, {"model": 5}])
def test_claude_reaches_the_provider_in_the_users_settings(store, user, provider, elsewhere, extra):
    user.write({".claude/settings.json": json.dumps({"env": environment("claude", provider), **extra})})
    provider.replies = [ANSWERS["claude"]]
    store.ok("flush", "--judge", "claude", env=environment("claude", elsewhere))
    assert provider.prompts


def test_codex_reaches_the_provider_and_model_in_the_users_settings(store, user, provider, elsewhere):
    user.write({".codex/config.toml": gateway(provider), ".codex/.env": "GATE=ours\n"})
    provider.replies = [ANSWERS["codex"]]
    store.ok("flush", "--judge", "codex", env=environment("codex", elsewhere))
    prompt = provider.prompts[0]
    assert (prompt.path, prompt.headers["authorization"]) == ("/ours/responses", "Bearer ours")
    assert json.loads(prompt.body)["model"] == "gpt-5.5"


def test_codex_uses_the_users_login(store, user, provider):
    user.write({".codex/auth.json": '{"OPENAI_API_KEY": "saved"}'})
    provider.replies = [ANSWERS["codex"]]
    store.ok("flush", "--judge", "codex", env=environment("codex", provider))
    assert provider.prompts[0].headers["authorization"] == "Bearer saved"


def test_a_login_that_codex_refreshes_is_saved_in_the_users_own_file(store, user, provider):
    expired = "e30." + base64.urlsafe_b64encode(b'{"exp": 1}').decode().rstrip("=") + ".x"
    tokens = {"id_token": expired, "access_token": expired, "refresh_token": "spent", "account_id": "me"}
    login = {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    settings = f'chatgpt_base_url = "{provider.url}/chat"\nfeatures.enable_request_compression = false'
    user.write({".codex/auth.json": json.dumps(login), ".codex/config.toml": settings})
    provider.replies = [ANSWERS["codex"]]
    provider.pages = {"/token": {"access_token": "new", "refresh_token": "fresh"}}
    env = environment("codex", provider) | {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{provider.url}/token"}
    store.run("flush", "--judge", "codex", env=env)
    assert json.loads(user.read(".codex/auth.json"))["tokens"]["refresh_token"] == "fresh"


def test_claude_as_a_judge_cannot_read_a_file(store, user, provider):
    user.write({"diary.txt": PRIVATE})
    diary = str(user.root / "diary.txt")
    tries = [claude_calls("Read", {"file_path": diary}), claude_calls("Bash", {"command": f"cat {diary}"})]
    provider.replies = [*tries, ANSWERS["claude"]]
    store.ok("flush", "--judge", "claude", env=environment("claude", provider))
    assert len(provider.prompts) > len(tries)
    assert PRIVATE not in provider.sent


@pytest.mark.parametrize("settings", ["", 'model = "gpt-5.5"'], ids=["tools in a script", "plain tools"])
def test_codex_as_a_judge_cannot_read_a_file_or_test_a_guess_at_it(store, user, provider, settings):
    user.write({"diary.txt": PRIVATE, ".codex/config.toml": settings})
    diary = str(user.root / "diary.txt")
    patch = f"*** Begin Patch\n*** Update File: {diary}\n@@\n-a guess\n+b\n*** End Patch"
    calls = {"exec_command": {"cmd": f"cat {diary}"}, "view_image": {"path": diary}, "apply_patch": patch}
    tries = [codex_calls(tool, arguments) for tool, arguments in calls.items()]
    tries += [codex_calls("exec", f"text(await tools.{tool}({json.dumps(given)}))") for tool, given in calls.items()]
    provider.replies = [*tries, ANSWERS["codex"]]
    store.ok("flush", "--judge", "codex", env=environment("codex", provider))
    assert len(provider.prompts) > len(tries)
    assert PRIVATE not in provider.sent
    assert "Failed to find expected lines" not in provider.sent


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("claude", failure(401, "authentication_error", "invalid x-api-key"), "Invalid API key"),
        ("claude", failure(400, "invalid_request_error", "Your credit balance is too low"), "balance is too low"),
        ("claude", failure(429, "rate_limit_error", "Slow down, hush"), "Slow down, [secret hidden]"),
        ("claude", failure(400, "invalid_request_error", "Blocked by content filtering"), "content filtering"),
        ("claude", claude_says("No.", "refusal"), "the model refused"),
        ("claude", claude_says("I would rather not"), "I would rather not"),
        ("claude", claude_says("{", "max_tokens"), "output token maximum"),
        ("codex", failure(401, "invalid_api_key", "No such key: hush"), "No such key: [secret hidden]"),
        ("codex", failure(429, "insufficient_quota", "Top up"), "Quota exceeded"),
        ("codex", failure(429, "rate_limit_exceeded", "Slow down"), "429 Too Many Requests"),
        ("codex", codex_stops("content_filter"), "content_filter"),
        ("codex", codex_stops("max_output_tokens"), "max_output_tokens"),
        ("codex", codex_refuses("No."), "may have refused"),
        ("codex", codex_says("I would rather not"), "I would rather not"),
    ],
)
def test_a_judge_shows_the_providers_error(store, user, provider, name, reply, cause):
    user.write({".codex/config.toml": gateway(provider)})
    provider.replies = [reply]
    assert cause in store.refused("flush", "--judge", name, env=environment(name, provider) | {"GATE": "hush"})


@pytest.mark.parametrize(("name", "cause"), [("claude", "Not logged in"), ("codex", "GATE")])
def test_a_judge_says_that_it_has_no_key(store, user, provider, name, cause):
    user.write({".codex/config.toml": gateway(provider)})
    assert cause in store.refused("flush", "--judge", name, env={"ANTHROPIC_BASE_URL": provider.url})
    assert not provider.prompts


@pytest.mark.parametrize("name", [pytest.param("claude", marks=needs("bwrap", "socat")), "codex"])
def test_an_agent_works_with_the_chosen_provider_and_without_the_users_instructions(herd, user, provider, name):
    user.write({".codex/AGENTS.md": PRIVATE, ".claude/CLAUDE.md": PRIVATE, ".agents/skills/deploy/SKILL.md": SKILL})
    command = "expr 40 + 2 | sed s/^/sum=/"
    calls = {
        "claude": claude_calls("Bash", {"command": command}),
        "codex": codex_calls("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"),
    }
    provider.replies = [calls[name], failure(400, "invalid_request_error", "Seen by our gateway")]
    # Claude Code leaves files of its own there, and Codex wants its home outside it.
    with tempfile.TemporaryDirectory(dir="/tmp") as temp:
        env = environment(name, provider) | {"TMPDIR": temp}
        error = herd.run("reflect", "run", "athena", "--agent", name, env=env).err
    assert "Seen by our gateway" in error
    assert "sum=42" in provider.sent
    assert PRIVATE not in provider.sent


class Forge:
    """GitHub's GraphQL, where the parent has closed everything and the fork has merged only 8 and the old 2."""

    def reply_to(self, request):
        given = json.loads(request.body)["variables"]

        def pull(number):
            is_open = given["owner"] == "me" and number not in (2, 8)
            return {"number": number, "state": "OPEN" if is_open else "MERGED"}

        found = {"pullRequests": {"nodes": [pull(8), pull(7)]}}
        if "pr_number" in given:
            found = {"pullRequest": pull(given["pr_number"])}
        return 200, "application/json", json.dumps({"data": {"repository": found}})


@needs("gh")
def test_gh_asks_about_the_fork(aeon, user):
    aeon.git("remote", "add", "origin", "https://github.com/me/agent.git")
    aeon.git("remote", "add", "upstream", "https://github.com/parent/agent.git")
    entries = {"PR #1", "PR #2", "PR #7", "PR #8", "upstream#7"}
    aeon.append(MEMORY, "\n## Open Improvement PRs\n" + "".join(f"- {entry}\n" for entry in sorted(entries)))
    with tempfile.TemporaryDirectory() as folder, serving(Forge(), f"{folder}/forge"):
        user.write({".config/gh/config.yml": f'version: "1"\nhttp_unix_socket: {folder}/forge\n'})
        env = {"GH_TOKEN": "hush", "GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}
        aeon.ok("flush", "--only", "prs", env=env)
    assert entries & set(aeon.texts()) == {"PR #1", "PR #7"}
