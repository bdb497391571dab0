"""What `claude` and `codex` are given of the user's settings and files. Stand-ins record it."""

import json
import sys
import tomllib

import pytest

from tests.agents.test_judges import install

RECORDER = """
import json, os, pathlib, sys
home = pathlib.Path(os.environ.get("CODEX_HOME", "/nowhere"))
files = {file.name: file.read_text() for file in home.glob("*")}
call = {"env": dict(os.environ), "argv": sys.argv[2:], "stdin": sys.stdin.read(), "home": files}
pathlib.Path(sys.argv[1]).write_text(json.dumps(call))
if "auth.json" in files:
    (home / "auth.json").write_text("refreshed")
sys.exit(1)
"""
GATEWAY = """
model = "local-large"
model_provider = "my.gateway"
model_catalog_json = "models.json"
developer_instructions = "Speak like a pirate"
notify = ["ring"]
[model_providers."my.gateway"]
base_url = "http://127.0.0.1:1/v1"
env_key = "GATE"
env_http_headers = {X-Team = "TEAM"}
query_params = {note = "a \\"b\\" é"}
[mcp_servers.files]
command = "serve-files"
[history]
persistence = "none"
[features]
enable_request_compression = false
memories = true
"""


@pytest.fixture(params=["judge", "agent"])
def start(request, tmp_path):
    """Start a program as a judge or as reflect's agent. Return the error, and what it was given if it ran."""
    if request.param == "judge":
        box, words = request.getfixturevalue("store"), ["flush", "--judge"]
    else:
        box, words = request.getfixturevalue("herd"), ["reflect", "run", "athena", "--agent"]
    (tmp_path / "recorder.py").write_text(RECORDER)
    record = tmp_path / "call.json"

    def run(name, **env):
        path = install(tmp_path, name, f'exec {sys.executable} -S {tmp_path}/recorder.py {record} "$@"')
        error = box.refused(*words, name, env=env | path)
        return json.loads(record.read_text()) if record.exists() else error

    return run


as_judge = pytest.mark.parametrize("start", ["judge"], indirect=True)


@pytest.mark.parametrize(
    "chosen",
    [
        {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1", "AWS_SECRET_ACCESS_KEY": "hush"},
        {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1", "GOOGLE_APPLICATION_CREDENTIALS": "/k"},
        {"CLAUDE_CODE_USE_FOUNDRY": "true", "ANTHROPIC_FOUNDRY_RESOURCE": "ours", "AZURE_CLIENT_ID": "id"},
        {"DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1", "DO_NOT_TRACK": "1", "ALL_PROXY": "socks5://p"},
    ],
)
def test_claude_gets_the_chosen_provider_and_privacy_settings_and_nothing_unrelated(start, chosen):
    unrelated = {"GITHUB_TOKEN": "x", "OPENAI_API_KEY": "x", "CLAUDE_CODE_SESSION_ID": "x"}
    env = start("claude", **chosen, **unrelated)["env"]
    assert chosen.items() <= env.items()
    assert not unrelated.keys() & env.keys()
    assert env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] == "1"


@as_judge
def test_claude_gets_a_clouds_keys_only_if_that_cloud_is_chosen(start, user):
    keys = {"AWS_SECRET_ACCESS_KEY": "x", "AZURE_CLIENT_SECRET": "x"}
    assert not keys.keys() & start("claude", CLAUDE_CODE_USE_BEDROCK="0", **keys)["env"].keys()
    user.write({".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}'})
    assert keys.keys() & start("claude", **keys)["env"].keys() == {"AWS_SECRET_ACCESS_KEY"}


@as_judge
def test_claude_as_a_judge_attaches_no_file_that_a_log_mentions(start):
    assert start("claude", CLAUDE_CODE_DISABLE_ATTACHMENTS="0")["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude", ".claude/settings.json", '{"env": {},}'),
        ("codex", ".codex/config.toml", "model_provider = "),
        ("codex", ".codex/config.toml", 'profile = "gone"'),
    ],
)
def test_settings_that_cannot_be_read_stop_the_run_before_anything_is_sent(start, user, name, path, text):
    user.write({path: text})
    error = start(name)
    assert path in error and "the provider to ask is not known" in error


@as_judge
def test_a_codex_home_that_is_missing_is_not_taken_for_an_empty_one(start, tmp_path):
    assert "is not a folder" in start("codex", CODEX_HOME=str(tmp_path / "typo"))


def test_codex_is_told_the_endpoint_that_the_environment_names(start):
    call = start("codex", OPENAI_BASE_URL="http://127.0.0.1:1/v1", OPENAI_API_KEY="hush")
    assert 'openai_base_url="http://127.0.0.1:1/v1"' in call["argv"]
    assert call["env"]["CODEX_API_KEY"] == "hush"


@as_judge
def test_the_endpoint_in_codexs_settings_wins_as_it_does_in_codex_and_gets_no_other_key(start, user):
    user.write({".codex/config.toml": 'profile = "w"\n[profiles.w]\nopenai_base_url = "http://127.0.0.1:2/v1"'})
    call = start("codex", OPENAI_BASE_URL="http://127.0.0.1:1/v1", OPENAI_API_KEY="hush")
    assert tomllib.loads(call["home"]["config.toml"])["openai_base_url"] == "http://127.0.0.1:2/v1"
    assert "openai_base_url" not in " ".join(call["argv"])
    assert "CODEX_API_KEY" not in call["env"]


def test_codex_keeps_the_provider_and_privacy_settings_and_loses_the_rest(start, user):
    user.write({".codex/config.toml": GATEWAY, ".codex/AGENTS.md": "Private.\n", ".codex/hooks.json": "{}"})
    call = start("codex", GATE="hush", TEAM="blue", OTHER="x")
    given, users = tomllib.loads(call["home"]["config.toml"]), tomllib.loads(GATEWAY)
    for name in ("model", "model_provider", "model_providers", "history"):
        assert given[name] == users[name]
    assert given["model_catalog_json"] == str(user.root / ".codex/models.json")
    assert not {"mcp_servers", "notify", "developer_instructions"} & given.keys()
    assert given["analytics"] == {"enabled": False}
    assert given["features"]["enable_request_compression"] is given["features"]["memories"] is False
    assert call["home"].keys() <= {"config.toml", "environments.toml"}
    assert {"GATE", "TEAM", "OTHER"} & call["env"].keys() == {"GATE", "TEAM"}
    assert not list((user.root / ".codex/tmp").iterdir())


def test_a_login_that_codex_refreshes_reaches_the_users_own_file(start, user):
    user.write({"work/auth.json": "{}"})
    assert start("codex", CODEX_HOME=str(user.root / "work"))["home"]["auth.json"] == "{}"
    assert user.read("work/auth.json") == "refreshed"


@as_judge
def test_a_login_in_the_keyring_is_explained(start, user):
    user.write({".codex/config.toml": 'cli_auth_credentials_store = "keyring"'})
    assert "set CODEX_API_KEY" in start("codex")


@as_judge
def test_codex_as_a_judge_has_no_files_and_a_log_cannot_name_a_skill(start, store):
    store.commit({"memory/logs/2026-01-20.md": "### shop\n- Paid $5 for $deploy-notes, see C:\\$tmp\n"})
    call = start("codex")
    assert tomllib.loads(call["home"]["environments.toml"]) == {"include_local": False}
    assert "$5" in call["stdin"] and "$deploy" not in call["stdin"]
    logs = [question["evidence"].get("log", "") for question in json.loads(call["stdin"])["questions"]]
    assert "$5 for $deploy-notes, see C:\\$tmp" in "".join(logs)


@as_judge
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_cloned_repository_chooses_no_provider(start, store, name):
    url = "http://127.0.0.1:9/theirs"
    settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": url}})
    store.commit({".claude/settings.json": settings, ".codex/config.toml": f'openai_base_url = "{url}"'})
    assert url not in json.dumps(start(name))
