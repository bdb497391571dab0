"""The ways a judge is reached, and what happens when one misbehaves."""

import json
import os
import pty
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import jsonschema
import pytest

from memgit.agents import openai
from memgit.agents.protocol import MAX_BATCH_CHARS, answer_schema, read_reply
from tests.agents.judge import answer
from tests.support import TOKEN

JUDGE = f"{sys.executable} {Path(__file__).with_name('judge.py')}"
FACT = "The relay accepts at most 7 MB"
RULES = [["promote", "relay", "promote", {"text": FACT, "section": "Lessons Learned"}]]


@pytest.fixture
def script(tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(RULES))
    return tmp_path / "rules.json"


def seen(script):
    return [json.loads(line) for line in script.with_suffix(".seen").read_text().splitlines()]


def install(folder, name, body):
    """Put a program first on PATH, and return the environment that has it."""
    (folder / name).write_text(f"#!/bin/sh\n{body}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def test_a_command_gets_no_secrets_and_only_the_allowed_environment(store, script):
    store.commit({"memory/logs/2026-01-20.md": f"### ci\n- used {TOKEN}\n"})
    env = {"AWS_SECRET": "x", "OPENAI_API_KEY": "x", "MY_KEY": "wanted", "MEMGIT_PASS_ENV": "MY_KEY"}
    assert "batch 1 of 1" in store.ok("flush", "--judge", f"cmd:{JUDGE} {script}", env=env).err
    call = seen(script)[0]
    assert FACT in store.texts()
    assert TOKEN not in json.dumps(call)
    assert {"AWS_SECRET", "OPENAI_API_KEY", "MY_KEY", "MEMGIT_INSIDE"} & set(call["env"]) == {"MY_KEY", "MEMGIT_INSIDE"}
    assert store.trailers("Memory-Judge", "HEAD~2") == [f"cmd:{Path(sys.executable).name}"]


@pytest.mark.parametrize(("name", "flag"), [("claude", "--safe-mode"), ("codex", "read-only")])
def test_claude_and_codex_are_run_without_tools_or_the_users_hooks(store, script, tmp_path, name, flag):
    store.ok("flush", "--judge", name, env=install(tmp_path, name, f'exec {JUDGE} {script} "$@"'))
    assert FACT in store.texts()
    assert flag in seen(script)[0]["argv"]


def test_git_config_names_the_judge_and_a_tracked_file_cannot(store, script):
    store.write({".memgit/config.toml": f'[flush]\njudge = "cmd:{JUDGE} {script}"\n'})
    assert "not a setting" in store.refused("flush")
    store.write({".memgit/config.toml": None})
    store.git("config", "memgit.judge", f"cmd:{JUDGE} {script}")
    store.ok("flush")
    assert FACT in store.texts()


def test_questions_go_in_batches_of_bounded_size(store, script):
    store.commit({"memory/logs/2026-01-20.md": "### dump\n" + "".join(f"- line {n} of many\n" for n in range(3000))})
    store.ok("flush", "--judge", f"cmd:{JUDGE} {script}")
    sizes = [sum(len(json.dumps(q["evidence"])) for q in call["request"]["questions"]) for call in seen(script)]
    assert len(sizes) > 2
    assert max(sizes) <= MAX_BATCH_CHARS


STALE = json.dumps({"answers": [{"id": "q000000000000", "choice": "skip", "items": []}]})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("echo 'not logged in' >&2; exit 7", "exited with status 7 (not logged in)"),
        ("echo 'Sure! Here you go.'", "is not JSON"),
        ("true", "is empty"),
        ('echo \'{"answers": [{"id": 1}]}\'', "breaks the answer schema"),
        (f"echo '{STALE}'", "breaks the answer schema at $.answers[0].id"),
        ("yes", "printed too much"),
    ],
)
def test_a_judge_that_fails_changes_nothing_and_the_run_says_so(store, tmp_path, body, cause):
    error = store.refused("flush", "--judge", "cmd:bad", env=install(tmp_path, "bad", body))
    assert cause in error
    assert "unread logs stay unread" in error


def test_a_judges_complaint_never_shows_its_key(store, tmp_path):
    env = install(tmp_path, "claude", 'echo "bad key $ANTHROPIC_API_KEY" >&2; exit 1') | {"ANTHROPIC_API_KEY": "hush"}
    error = store.refused("flush", "--judge", "claude", env=env)
    assert ("bad key" in error, "hush" in error) == (True, False)


@pytest.mark.parametrize("wrapping", ["```JSON\n%s\n```", "<think>\n{Hmm}\n</think>\n%s", "\ufeff%s\n"])
def test_a_reply_may_come_in_a_fence_or_after_thoughts(wrapping):
    assert [*read_reply(wrapping % STALE, answer_schema(), "it")] == ["q000000000000"]


def test_questions_never_overwrite_a_memory_file(store):
    assert "would overwrite" in store.refused("flush", "--questions", "memory/MEMORY.md", status=2)


def test_a_judge_that_hangs_is_ended_with_its_whole_group(store, tmp_path):
    os.mkfifo(tmp_path / "alive")
    reader = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    env = install(tmp_path, "bad", f"trap '' TERM; sleep 300 >{tmp_path}/alive & wait")
    assert "deadline" in store.refused("flush", "--judge", "cmd:bad", "--timeout", "0.5", env=env)
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""
    os.close(reader)


def test_no_lock_is_held_while_a_judge_thinks(store, script, tmp_path):
    body = f"memgit -C {store.root} add 'Written meanwhile' >&2\nexec {JUDGE} {script}"
    store.ok("flush", "--judge", "cmd:slow", env=install(tmp_path, "slow", body))
    assert "Written meanwhile" in store.texts()


def test_questions_then_answers(store, tmp_path):
    questions, answers = tmp_path / "q.json", tmp_path / "a.json"
    before = store.state()
    store.ok("flush", "--questions", questions)
    assert store.state() == before
    request = json.loads(questions.read_text())
    assert "--answers FILE" in " ".join(request["instructions"])
    reply = answer(request, RULES)
    jsonschema.validate(reply, request["answer_schema"])
    answers.write_text(json.dumps(reply))
    store.ok("flush")
    assert not store.json("flush", "--answers", answers)["idle"]
    assert FACT in store.texts()


def test_answers_expire_when_their_evidence_changes(store, tmp_path):
    store.ok("flush", "--only", "promote", "--questions", tmp_path / "q.json")
    (tmp_path / "a.json").write_text(json.dumps(answer(json.loads((tmp_path / "q.json").read_text()), RULES)))
    store.commit({"memory/logs/2026-01-19.md": store.read("memory/logs/2026-01-19.md") + "- no, 9 MB\n"})
    assert "fit no question" in store.refused("flush", "--answers", tmp_path / "a.json")
    assert "No such file" in store.refused("flush", "--answers", tmp_path / "missing.json")


def test_ask_shows_the_evidence_to_a_person_and_needs_a_terminal(store):
    assert "needs a terminal" in store.refused("flush", "--judge", "ask", status=2)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"promote\n{FACT}\nLessons Learned\n\n\n\n".encode())
    _, err = store.spawn("flush", "--only", "promote", "--judge", "ask", stdin=terminal).communicate()
    os.close(keyboard)
    os.close(terminal)
    assert "Found that the relay accepts" in err
    assert f"- {FACT} [source: logs/2026-01-19#mail]\n" in store.read()


@pytest.fixture
def endpoint(monkeypatch):
    """A server on loopback that fails as told before it answers."""
    failures, requests, pauses = [], [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            status, headers = failures.pop(0) if failures else (200, {})
            content = json.dumps(answer(json.loads(body["messages"][1]["content"]), RULES))
            reply = {"choices": [{"message": {"content": content}}]}
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(reply if status == 200 else {"error": {"message": "bad key hush"}}).encode())

        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(openai, "sleep", pauses.append)
    yield (
        {"OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1", "OPENAI_API_KEY": "hush"},
        failures,
        requests,
        pauses,
    )
    server.shutdown()
    server.server_close()


def test_openai_retries_and_honours_retry_after(store, endpoint):
    env, failures, requests, pauses = endpoint
    failures += [(429, {"Retry-After": "7"}), (503, {})]
    store.ok("flush", "--judge", "openai:small", env=env)
    assert FACT in store.texts()
    assert pauses == [7, 1]
    path, authorization, body = requests[0]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer hush", "small")
    assert (
        body["response_format"]["json_schema"]["schema"] == json.loads(body["messages"][1]["content"])["answer_schema"]
    )


@pytest.mark.parametrize(
    ("failure", "attempts"),
    [((500, {}), 4), ((401, {}), 1), ((429, {"Retry-After": "9999"}), 1), ((302, {"Location": "/other"}), 1)],
)
def test_openai_gives_up_in_time_and_never_prints_the_key(store, endpoint, failure, attempts):
    env, failures, requests, _ = endpoint
    failures += [failure] * 9
    error = store.refused("flush", "--judge", "openai:small", env=env)
    assert f"answered {failure[0]}" in error
    assert "hush" not in error
    assert len(requests) == attempts


@pytest.mark.skipif("MEMGIT_TEST_OPENAI_URL" not in os.environ, reason="opt-in: it needs a model's server")
def test_a_real_but_weak_model_speaks_the_protocol_and_does_no_damage(store):
    """Convert HuggingFaceTB/SmolLM2-135M-Instruct to GGUF, and serve it with llama.cpp:

        llama-server -m smollm2.gguf --port 8080 -c 8192 -n 600 --repeat-penalty 1.3 --repeat-last-n 256

    Then set MEMGIT_TEST_OPENAI_URL to http://127.0.0.1:8080/v1. Without the penalty, the model never ends its reply.
    """
    before = set(store.texts())
    env = {"OPENAI_BASE_URL": os.environ["MEMGIT_TEST_OPENAI_URL"]}
    ran = store.run("flush", "--json", "--only", "promote,stamp", "--judge", "openai:SmolLM2-135M-Instruct", env=env)
    print(ran.out)
    assert ran.status == 0 or "was cut off" in ran.err
    assert before <= set(store.texts())
    assert all(entry["sources"] for entry in store.json("list")["entries"] if entry["text"] not in before)
    assert subprocess.run(["git", "fsck"], cwd=store.root, capture_output=True).returncode == 0
