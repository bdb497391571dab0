"""The GitHub action, run step by step as a runner would, from a depth-1 clone of a bare repository."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import pytest
import yaml

from tests.agents.test_judges import install
from tests.support import MEMGIT, MEMORY, PROJECT, TODAY, TOKEN, Sandbox
from tests.sync.support import write_hook

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
WORKFLOW = PROJECT / "examples/workflows/memory-flush.yml"
VERIFY_WORKFLOW = PROJECT / "examples/workflows/verify-instructions.yml"
LOG = f"memory/logs/{TODAY}.md"


@dataclass
class Job:
    status: int
    log: str
    outputs: dict
    summary: str
    checkout: Sandbox


class Runner:
    def __init__(self, store, folder):
        self.folder = folder
        self.remote = store.clone(folder / "remote.git", "--bare")
        self.agent = self.remote.clone(folder / "agent")
        self.jobs = 0

    def check_out(self):
        self.jobs += 1
        return self.remote.clone(self.folder / f"job{self.jobs}", "--depth=1")

    def run(self, checkout=None, job_env=None, **inputs):
        checkout = checkout or self.check_out()
        temp = checkout.root.with_suffix(".tmp")
        temp.mkdir()
        (temp / "memgit").write_text(f'#!/bin/sh\nexec {shlex.join(MEMGIT)} --today {TODAY} "$@"\n')
        (temp / "memgit").chmod(0o755)
        files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_PATH")}
        for file in files.values():
            file.touch()
        # A runner has no git identity.
        env = {**os.environ, **files, "HOME": temp, "PATH": f"{temp}:{os.environ['PATH']}", "RUNNER_TEMP": temp}
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": PROJECT, **(job_env or {})}
        values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"install": "false"} | inputs
        values["token"] = values["token"].replace("${{ github.token }}", "the-jobs-token")
        log = ""
        for step in ACTION["runs"]["steps"]:
            own = {key: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", text)[1]] for key, text in step["env"].items()}
            command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(command, cwd=checkout.root, env=env | own, capture_output=True, text=True)
            log += done.stdout + done.stderr
            if done.returncode:
                break
        written = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        keys = {
            name: spec["value"].removeprefix("${{ steps.flush.outputs.")[:-3]
            for name, spec in ACTION["outputs"].items()
        }
        outputs = {name: written.get(key) for name, key in keys.items()}
        return Job(done.returncode, log, outputs, files["GITHUB_STEP_SUMMARY"].read_text(), checkout)

    def published(self, path=MEMORY):
        return self.remote.git("show", f"HEAD:{path}")


@pytest.fixture
def runner(aeon, tmp_path):
    aeon.commit({LOG: "### digest\n- Lesson: The relay wants plain text\n"})
    return Runner(aeon, tmp_path)


def test_a_scheduled_run_flushes_and_pushes_and_the_next_is_idle(runner):
    job = runner.run()
    assert job.status == 0, job.log
    head = runner.remote.head
    assert job.outputs == {
        "idle": "false",
        "changes": "3",
        "promoted": "1",
        "questions": "0",
        "pushed": "true",
        "commit": head,
    }
    assert f"- The relay wants plain text [source: logs/{TODAY}#digest]" in runner.published()
    assert runner.remote.ops() == ["promote", "note", "stamp"]
    assert 'promote "The relay wants plain text"' in job.summary
    assert job.checkout.git("rev-parse", "--is-shallow-repository") == "false"

    job = runner.run()
    assert (job.status, job.outputs["idle"], job.outputs["pushed"], runner.remote.head) == (0, "true", "false", head)
    assert job.summary == "### memgit flush\n\nIdle: no log has changed since the last flush.\n"
    assert runner.run(force="true").outputs["idle"] == "false"


def test_logs_pushed_after_the_checkout_are_flushed_and_a_lost_push_survives(runner):
    checkout, agent = runner.check_out(), runner.agent
    agent.ok("note", "mail", "- Lesson: Bounces go to the list")
    agent.git("push", "-q")
    agent.ok("note", "late", "- written during the flush")
    agent.commit({"articles/one.md": "An article.\n"})
    write_hook(checkout.root / ".git", "pre-push", f'rm "$0"; git -C "{agent.root}" push -q')
    job = runner.run(checkout)
    assert (job.status, job.outputs["promoted"], job.outputs["commit"]) == (0, "2", runner.remote.head), job.log
    assert re.findall("### (.*)", runner.published(LOG)) == ["digest", "mail", "late", "memory-flush"]
    assert runner.published("articles/one.md") == "An article."


@pytest.mark.parametrize("keep", [{"keep": "remote"}, {}])
def test_an_entry_that_another_job_changed_meanwhile_stops_the_step_unless_a_side_is_named(runner, keep):
    checkout, agent = runner.check_out(), runner.agent
    checkout.write({MEMORY: checkout.read().replace("4000", "5000")})
    agent.ok("edit", "Digests stay", "Digests stay under 3000 characters")
    write_hook(checkout.root / ".git", "pre-push", f'rm "$0"; git -C "{agent.root}" push -q')
    job = runner.run(checkout, **keep)
    assert "under 3000" in runner.published() and "under 5000" not in runner.published()
    assert "under 3000" in job.summary and "under 5000" in job.summary
    assert (job.status, "plain text" in runner.published()) == ((0, True) if keep else (1, False))
    assert ("set the input `keep`" in job.summary) == (not keep)


def test_a_judge_that_fails_fails_the_step(runner):
    head = runner.remote.head
    job = runner.run(judge="cmd:false")
    assert (job.status, runner.remote.head) == (1, head)
    assert "exited with status 1" in job.summary


@pytest.mark.parametrize(
    ("job_env", "inputs", "tokens"),
    [
        ({}, {}, "the-jobs-token,"),
        ({}, {"token": "given"}, "given,"),
        ({"GH_TOKEN": "own"}, {}, "own,"),
        ({"GITHUB_SERVER_URL": "https://git.example.invalid"}, {}, ",the-jobs-token"),
    ],
)
def test_gh_gets_a_token_and_a_merged_pull_request_leaves(runner, tmp_path, job_env, inputs, tokens):
    runner.agent.commit({MEMORY: runner.agent.read() + "\n## Open Improvement PRs\n- PR #3: retry mail\n"})
    runner.agent.git("push", "-q")
    answer = """echo '[{"number": 3, "state": "MERGED"}]'"""
    path = install(tmp_path, "gh", f'[ "$GH_TOKEN,$GH_ENTERPRISE_TOKEN" = {tokens} ] && {answer}')["PATH"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", path)
        job = runner.run(job_env={"GH_REPO": "me/agent", **job_env}, **inputs)
    assert job.status == 0, job.log
    assert "PR #3" not in runner.published()


def test_the_example_may_read_pull_requests_and_nothing_shown_needs_node_20():
    assert yaml.safe_load(WORKFLOW.read_text())["permissions"] == {"contents": "write", "pull-requests": "read"}
    first_on_node_24 = {"checkout": 5, "setup-python": 6}
    shown = "".join(file.read_text() for file in (WORKFLOW, VERIFY_WORKFLOW, *PROJECT.glob("docs/**/*.md")))
    used = re.findall(r"actions/([\w-]+)@v(\d+)", shown)
    assert used and all(int(version) >= first_on_node_24[name] for name, version in used)


def test_push_false_leaves_the_remote_alone(runner):
    head = runner.remote.head
    job = runner.run(push="false")
    assert (job.status, job.outputs["pushed"], runner.remote.head) == (0, "false", head)
    assert "plain text" in job.checkout.read()


def test_inputs_and_memory_stay_text(runner):
    topic = '--force"; $(touch ran) `touch ran`'
    runner.agent.ok("note", "mail", f"- Lesson: ``` {topic}")
    runner.agent.ok("sync")
    checkout = runner.check_out()
    checkout.write({"memory/topics/keys.md": f"- {TOKEN}\n"})
    job = runner.run(checkout, topic=topic)
    assert (job.status, job.outputs["promoted"]) == (0, "1"), job.log
    assert not (checkout.root / "ran").exists()
    assert "\n````text\n" in job.summary
    assert "::warning title=memgit::memory/topics/keys.md:1: held back" in job.log
    assert TOKEN not in job.log + job.summary + runner.remote.git("log", "-p")
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(("inputs", "cause"), [({"since": "soon"}, "not a date"), ({"push": "yes"}, "true or false")])
def test_a_bad_input_fails_the_step_and_says_why(runner, inputs, cause):
    job = runner.run(**inputs)
    assert job.status == 1
    assert re.search(f"^::error title=memgit::.*{cause}", job.log, re.MULTILINE) and cause in job.summary


def test_the_verify_workflow_fails_once_the_code_loses_what_an_instruction_names(kiln, tmp_path):
    checkout, _, install, verify = yaml.safe_load(VERIFY_WORKFLOW.read_text())["jobs"]["verify"]["steps"]
    assert checkout["with"]["fetch-depth"] == 0 and "git+https://" in install["run"]

    def run_job(name):
        clone = kiln.clone(tmp_path / name)
        clone.git("checkout", "-q", "--detach")
        return subprocess.run(["bash", "-ec", verify["run"]], cwd=clone.root, capture_output=True, text=True)

    kiln.commit({"web/AGENTS.md": "- Draw with `chart.js`\n- Charts take their colours from the theme\n"})
    assert run_job("before").returncode == 0
    kiln.commit({"web/chart.js": None})
    failed = run_job("after")
    assert failed.returncode == 1 and "::error file=web/AGENTS.md,line=1" in failed.stdout


def test_actionlint_accepts_the_workflow_and_its_use_of_the_action(box):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    box.git("init", "-q")
    # It checks inputs and outputs only against an action in the same repository.
    local = WORKFLOW.read_text().replace("OWNER/memgit@COMMIT", "./")
    workflows = {".github/workflows/example.yml": WORKFLOW.read_text(), ".github/workflows/local.yml": local}
    workflows[".github/workflows/verify.yml"] = VERIFY_WORKFLOW.read_text()
    box.write({"action.yml": (PROJECT / "action.yml").read_text(), **workflows})
    done = subprocess.run(["actionlint"], cwd=box.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    box.write({".github/workflows/local.yml": local.replace("outputs.idle", "outputs.asleep")})
    assert subprocess.run(["actionlint"], cwd=box.root, capture_output=True).returncode == 1
