"""Every judge says why it failed, and shows no key in saying so. The stand-ins print what the real programs do."""

import json
import shlex

import pytest

from tests.agents.provider import failure
from tests.agents.test_judges import install
from tests.support import TOKEN

COUNTERS = {"usage": {f"counter_{n}": 0 for n in range(40)}}


def printing(*records, status=1, stderr=""):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    return f"printf '%s\\n' {shlex.join(lines)}; printf %s {shlex.quote(stderr)} >&2; exit {status}"


def result(text, **fields):
    return {**COUNTERS, "type": "result", "subtype": "success", "is_error": True, "result": text, **fields}


def turn_failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("claude", printing(result("Not logged in")), "status 1 (Not logged in)"),
        ("claude", printing(result("Credit balance is too low"), stderr="A warning"), "(Credit balance is too low)"),
        ("claude", printing([{"type": "system"}, result("API Error: 429")]), "(API Error: 429)"),
        ("claude", printing(result("Flagged", stop_reason="refusal")), "(the model refused. Flagged)"),
        ("claude", printing(result("I would rather not", is_error=False), status=0), "it said: I would rather not"),
        ("claude", printing(result(None, errors=["No valid output"])), "(No valid output)"),
        ("claude", printing(result(None, subtype="error_max_turns"), status=0), "(error_max_turns)"),
        ("codex", printing(turn_failed("Quota exceeded"), stderr="tokens used\n0"), "status 1 (Quota exceeded)"),
        ("codex", printing(turn_failed(failure(400, "content_filter", "Held")[2])), "(content_filter: Held)"),
        ("codex", printing({"type": "error", "message": "401"}, {"type": "other"}), "(401)"),
        ("codex", printing({"type": "turn.completed", **COUNTERS}, status=0), "may have refused"),
        ("codex", printing(COUNTERS, stderr="Error: bad config\nSee the manual"), "(Error: bad config ... See the"),
        ("cmd:mine", printing("Rate limit reached", stderr="tokens used: 0"), "(Rate limit reached ... tokens used"),
        ("cmd:mine", printing({"error": {"message": "No credit"}}, status=0), "(No credit)"),
        ("cmd:mine", printing(status=0, stderr="\x1b[31mNo key\x1b[0m"), "(No key)"),
        ("cmd:mine", printing("I cannot help with that.", status=0), '"I cannot help with that."'),
        ("cmd:mine", printing('{"answers": [', status=0), "was cut off"),
        ("cmd:mine", """printf '{"answers": [{"id": "q1'""", "was cut off"),
        ("cmd:mine", printing("<think>Let me see", status=0), "was cut off"),
    ],
)
def test_a_program_that_judges_shows_the_cause(store, tmp_path, name, body, cause):
    error = store.refused("flush", "--judge", name, env=install(tmp_path, name.removeprefix("cmd:"), body))
    assert cause in error
    assert "counter_" not in error


@pytest.mark.parametrize(("name", "record"), [("claude", result("No credit")), ("codex", turn_failed("No credit"))])
def test_an_agent_shows_the_cause_too(herd, tmp_path, name, record):
    env = install(tmp_path, name, printing(record))
    assert "(No credit)" in herd.refused("reflect", "run", "athena", "--agent", name, env=env)


def test_a_program_that_retries_past_the_deadline_shows_why(store, tmp_path):
    retrying = json.dumps({"type": "error", "message": "Reconnecting (503)"})
    env = install(tmp_path, "codex", f"echo '{retrying}'; exec sleep 300")
    assert "deadline (Reconnecting (503))" in store.refused("flush", "--judge", "codex", "--timeout", "2", env=env)


PROVIDER = 'model_provider = "p"\n[model_providers.p]\n'


@pytest.mark.parametrize(
    ("name", "files", "env"),
    [
        ("claude", {}, {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue\nX-Auth: hush"}),
        ("claude", {".claude/settings.json": '{"env": {"ANTHROPIC_AUTH_TOKEN": "hush"}}'}, {}),
        ("codex", {".codex/config.toml": PROVIDER + 'env_key = "GATE"'}, {"GATE": "hush"}),
        ("codex", {".codex/config.toml": PROVIDER + 'http_headers = {Authorization = "Bearer hush"}'}, {}),
        ("codex", {".codex/auth.json": '{"OPENAI_API_KEY": "hush"}'}, {}),
        ("codex", {".codex/.env": 'GATE="hush"\n'}, {}),
        ("cmd:mine", {}, {"MY_KEY": "hush", "MEMGIT_PASS_ENV": "MY_KEY"}),
    ],
)
def test_a_cause_shows_no_key_wherever_the_user_keeps_it(store, user, tmp_path, name, files, env):
    user.write(files)
    said = f"Neither hush nor {TOKEN} works"
    bodies = {"claude": printing(result(said)), "codex": printing(turn_failed(said))}
    body = bodies.get(name, printing(said, status=0))
    error = store.refused("flush", "--judge", name, env=env | install(tmp_path, name.removeprefix("cmd:"), body))
    assert "Neither [secret hidden] nor [secret hidden] works" in error


def completion(finish_reason, **message):
    return 200, "application/json", json.dumps({"choices": [{"finish_reason": finish_reason, "message": message}]})


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401, "invalid_api_key", "No such key: hush"), "401 (invalid_api_key: No such key: [secret hidden])"),
        (failure(429, "insufficient_quota", "Top up"), "check the account's credit"),
        (failure(200, "upstream", "No credit for hush"), "(upstream: No credit for [secret hidden])"),
        ((404, "application/json", '{"error": "no such model"}'), "404 (no such model)"),
        ((400, "application/json", '[{"error": {"message": "Too long"}}]'), "400 (Too long)"),
        ((403, "text/plain", "Region blocked"), "403 (Region blocked)"),
        ((403, "text/html", "<html>"), "403 (Forbidden)"),
        (completion("stop", content=None, refusal="Not this"), "the model refused (Not this)"),
        (completion("stop", content="Sorry, hush"), '"Sorry, [secret hidden]"'),
        (completion("content_filter"), "content filter"),
        (completion("length", content="{"), "was cut off"),
        ((200, "application/json", '{"choices": ["x"]}'), "something other than a chat completion"),
    ],
)
def test_an_endpoint_shows_the_cause_and_is_not_asked_again(store, provider, reply, cause):
    provider.replies = [reply]
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "hush"}
    assert cause in store.refused("flush", "--judge", "openai:small", env=env)
    assert len(provider.requests) == 1


def test_an_endpoint_that_wants_a_key_says_that_none_is_set(store, provider):
    provider.replies = [failure(401, "auth", "Who are you?")]
    error = store.refused("flush", "--judge", "openai:small", env={"OPENAI_BASE_URL": provider.url})
    assert "OPENAI_API_KEY is not set" in error
