"""One commander: the three modes, and a misbehaving agent for each rail."""

import hashlib
import json
import os
import shlex
import sys
import tempfile

import pytest

from memgit import RefusedError, Store
from tests.reflect.herd import AGENT, HIGH, L1, LOW, Herd, path_of, record
from tests.support import PROJECT, TOKEN, Sandbox

L1_PATH, L2_PATH, L3_PATH = (path_of("athena", tier) for tier in (1, 2, 3))
EXAMPLE = PROJECT / "examples/reflect_agent.py"
MERGED = '{"ts":"2026-01-19T09:00:00Z","tier":"medium","text":"Builds are slow","source":"reflector","refs":[]}'


@pytest.fixture
def herd(tmp_path, monkeypatch):
    made = Herd(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(made.temp))
    yield made
    made.assert_nothing_is_left()


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_reflector_makes_one_commit_and_keeps_every_undeclared_byte(herd):
    result = herd.json(*herd.reflect("athena", "--days", "7"))
    after = f"{HIGH}\r\n\r\n{MERGED}\r\n  \nnot json"
    assert herd.read(L1_PATH) == after
    assert herd.git("show", "--name-only", "--format=%s").split("\n") == [
        *("memory: reflect on L1, L3 of athena", ""),
        *(L1_PATH, L3_PATH),
    ]
    assert herd.ops() == ["init", "reflect"] and herd.is_clean
    assert herd.trailers("Memory-Run")[0] == result["run"]
    assert {f"expired:{sha256(LOW)}"} < set(herd.trailers("Memory-Retention"))
    assert [(finding["code"], finding["line"]) for finding in result["findings"]] == [("untiered", 5)]
    report = result["report"]
    assert (report["commander_name"], report["status"], report["commit"]) == ("Athena", "success", herd.head)
    assert report["digests"]["l1"] == {"before": sha256(L1), "after": sha256(after), "changed": True}
    assert not report["digests"]["commander"]["changed"] and not report["digests"]["l2"]["changed"]
    assert (report["counts"]["shared_reported"], report["counts"]["project_reported"]) == (1, 0)
    assert report["shared_candidates"][0]["evidence"] == ["pr:12"]
    assert herd.read("AGENTS.md") == "Be kind.\n"
    assert herd.note("athena:0")["request"]["since"] == "2026-01-13"


def test_a_cleanup_can_be_blamed_and_undone(herd):
    before = herd.state()[0]
    run = herd.json(*herd.reflect("athena"))["run"]
    (entry,) = herd.json("blame", "Learned in turn")["entries"]
    assert [(step["op"], step["commit"]) for step in entry["history"]] == [("reflect", herd.head)]
    assert [origin["ref"] for origin in entry["origins"]] == [f"sha256:{sha256(L1)}"]
    herd.ok("undo", run)
    assert herd.state()[0] == before


def test_a_cited_record_is_found_even_after_it_expired(herd):
    herd.script({"*": f"l2 - Warm the cache [source: sha256:{sha256(LOW)}]\n"})
    herd.ok(*herd.reflect("athena"))
    assert LOW in herd.ok("source", "Warm the cache").out and LOW not in herd.read(L1_PATH)
    assert HIGH in herd.ok("source", f"sha256:{sha256(HIGH)}").out


def test_an_observer_reports_and_does_not_even_capture(herd):
    herd.append(L2_PATH, "- An outside edit\n")
    before = herd.state()
    assert herd.ok(*herd.reflect("athena", "--mode", "observer")).out == (
        "athena (observer): 2 in L2, 1 new in L3, 1 dropped; 1 shared and 0 project candidates\n"
        f"shared: Everyone should pin compilers\n  for {herd.root}/AGENTS.md, from pr:12\n"
    )
    assert herd.state() == before
    assert herd.note("athena:0")["request"]["writable"] == []


def test_an_import_gets_empty_rows_and_binds_its_report(herd):
    options = herd.importing()
    herd.ok(*herd.reflect("athena", *options, "--since", "2026-01-19"))
    inventory, report = json.loads(options[3].read_text()), json.loads(herd.report.read_text())
    note = herd.note("athena:0")
    assert note["sidecar"]["items"] == [{"item_id": item["item_id"], "dispositions": []} for item in inventory["items"]]
    assert report["nonce"] == note["request"]["nonce"] and note["request"]["since"] is None
    assert report["import"]["inventory_sha256"] == inventory["aggregate_sha256"]
    assert [report["import"][key] for key in ("items_examined", "coverage_rows", "unindexed_items")] == [3, 3, 1]
    assert report["files_changed"] == [L3_PATH] and herd.read(L1_PATH) == L1
    assert herd.trailers("Memory-Source")[0] == f"sha256:{inventory['aggregate_sha256']}"


def test_no_change_and_a_dry_run_make_no_commit(herd):
    before = herd.state()
    assert herd.ok(*herd.reflect("athena", "--dry-run")).out.startswith("would reflect on L1, L3 of athena\n")
    herd.script({"*": "no-change"})
    assert herd.ok(*herd.reflect("athena")).out.startswith("no change was needed\n")
    assert herd.state() == before


@pytest.mark.parametrize(
    ("fault", "mode", "reason"),
    [
        ("edit-l1", "reflector", "no action declares: the high record on line 1 was removed or edited"),
        ("drop-high", "reflector", "no action declares: the high record on line 1 was removed"),
        ("expire-high", "reflector", "only low records may expire, and that rules out the high record on line 1"),
        ("stray", "reflector", "files that it may not write; nothing was published\n  workspace/notes.txt"),
        ("linked-rule", "reflector", "rules/linked.md is a symlink"),
        ("linked-output", "reflector", "made links of them"),
        ("edit-charter", "reflector", "read-only in this mode; nothing was published\n  evidence/COMMANDER.md"),
        ("wrong-nonce", "reflector", "does not carry this run's nonce"),
        ("wrong-digest", "reflector", "staged_sha256.l3 is not the staged file's digest"),
        ("secret-in-memory", "reflector", "1-working-memory.md holds what looks like a secret (GitHub token)"),
        ("escaped-secret", "reflector", "0-observations.jsonl holds what looks like a secret (password)"),
        ("l2 <<<<<<< mine", "reflector", "a conflict marker was left here"),
        ("utf-16", "reflector", "1-working-memory.md is no longer UTF-8 text"),
        ("secret-in-reply", "reflector", "$.uncertainties[0], holds what looks like a secret"),
        ("babble", "reflector", "printed more than 16 MiB"),
        ("prose", "reflector", "the reply is not JSON"),
        ("crash", "reflector", "exited with status 1 (out of credit)"),
        ("deaf-child", "reflector", "exited with status 3"),
        ("blocked", "reflector", "1 blocker; nothing was published\n  L1 line 2 may hold a credential"),
        ("append-l1", "observer", "read-only in this mode"),
        ("append-l1", "claude-import", "read-only in this mode"),
        ("missing-row", "claude-import", "has a row missing"),
        ("empty-row", "claude-import", "1 of 3 rows lack valid dispositions"),
        ("mixed-labels", "claude-import", "1 of 3 rows lack valid dispositions"),
        ("reordered-rows", "claude-import", "order changed"),
        ("sidecar-nonce", "claude-import", "coverage file does not carry this run's nonce"),
        ("sidecar-digest", "claude-import", "sidecar_sha256 is not the digest"),
        ("skipped-file", "claude-import", "examined 2 of 3 files"),
        ("crash-midway", "claude-import", "coverage-incomplete: 2 rows"),
        ("crash-sealed", "claude-import", "coverage-sealed: 3 rows"),
    ],
)
def test_a_misbehaving_agent_is_refused(herd, fault, mode, reason):
    (herd.root / "agentcontext/rules/linked.md").symlink_to("review.md")
    herd.script({"*": fault})
    options = herd.importing() if mode == "claude-import" else ["--mode", mode, "--report", herd.report]
    said = herd.refused(*herd.reflect("athena", *options))
    assert reason in said
    report = herd.report.read_text()
    assert json.loads(report)["status"] == ("blocked" if fault == "blocked" else "failed")
    assert json.loads(report)["files_changed"] == [] and TOKEN not in said + report


@pytest.mark.parametrize("fault", ["hang", "deaf"])
def test_an_agent_that_hangs_or_ignores_term_ends_at_the_deadline(herd, fault, monkeypatch):
    monkeypatch.setattr("memgit.agents.process._GRACE_SECONDS", 0.1)
    herd.script({"*": fault})
    assert "deadline" in herd.refused(*herd.reflect("athena", "--timeout", "0.5"))


@pytest.mark.parametrize(
    "path",
    [
        *(L2_PATH, "commanders/athena/COMMANDER.md", "commanders/athena/proposal.txt", path_of("boreas", 3)),
        *("agentcontext/rules/new.md", "agentcontext/rules/cited.tmp", "agentcontext/proposals/new.md"),
        *("AGENTS.md", ".memgit/config.toml"),
    ],
)
def test_a_live_file_that_changed_meanwhile_stops_the_run_and_keeps_its_change(herd, path):
    head = herd.head
    herd.script({"*": f"write {path}"})
    ran = herd.run(*herd.reflect("athena"))
    assert ran.status == 1 and f"live files changed during the run; nothing was published\n  {path}\n" in ran.err
    assert herd.read(path).endswith("- Written meanwhile\n")
    assert herd.head == head and herd.read(L1_PATH) == L1 and "Learned" not in herd.read(L3_PATH)


def test_the_hosts_own_state_may_change_and_other_commanders_only_on_request(herd):
    herd.script({"*": "write agentcontext/automations/weekly.json"})
    herd.ok(*herd.reflect("athena", "--mode", "observer"))
    herd.script({"*": f"write {path_of('boreas', 1)}"})
    assert "pass --ignore-other-commanders" in herd.run(*herd.reflect("athena")).err
    herd.ok(*herd.reflect("athena", "--ignore-other-commanders"))
    assert herd.ops() == ["init", "capture", "reflect"]
    assert herd.read(path_of("boreas", 1)) == L1 + "- Written meanwhile\n" * 2
    herd.script({"*": "write commanders/boreas/COMMANDER.md"})
    ran = herd.run(*herd.reflect("boreas", "--ignore-other-commanders", "--mode", "observer"))
    assert ran.status == 1 and "live files changed" in ran.err and "--ignore-other" not in ran.err


def test_l1_lines_that_happyherd_refuses_are_kept_with_a_warning(herd):
    odd = f"\n{HIGH}\n{LOW}\r{LOW}\n"
    herd.commit({L1_PATH: L1 + odd})
    found = herd.json("reflect", "run", "athena", "--agent", f"cmd:python {shlex.quote(str(EXAMPLE))}")["findings"]
    assert {finding["code"]: finding["line"] for finding in found} == {
        "untiered": 7,
        "repeated-record": 8,
        "bare-cr": 9,
    }
    assert herd.read(L1_PATH) == L1.replace(f"{LOW}\n", "") + odd


def test_a_callers_schema_adds_fields_that_are_checked_scanned_and_reported(herd, tmp_path):
    schema = {"type": "object", "required": ["risk"], "additionalProperties": {"type": "number", "maximum": 1}}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    words = herd.reflect("athena", "--mode", "observer", "--extra-schema", tmp_path / "schema.json")
    herd.script({"*": 'extra {"risk": 0.25}'})
    assert herd.json(*words)["report"]["extra"] == {"risk": 0.25}
    assert herd.note("athena:0")["request"]["reply_schema"]["properties"]["extra"] == schema
    for fault, reason in (
        ("", "'extra' is a required property"),
        ('extra {"risk": NaN}', "is not JSON"),
        (f'extra {{"risk": 1, "{TOKEN}": 2}}', "(maximum: 1)"),
        (f'extra {{"risk": 1, "{TOKEN}": 1}}', "looks like a secret"),
    ):
        herd.script({"*": fault})
        said = herd.refused(*words)
        assert reason in said and TOKEN not in said


def test_a_change_just_before_the_lock_is_taken_is_seen_too(herd, monkeypatch):
    from memgit.engine import pipeline

    real = pipeline.lock_store
    monkeypatch.setattr(pipeline, "lock_store", lambda *args: herd.append(L3_PATH, "- Late\n") or real(*args))
    head = herd.head
    with pytest.raises(RefusedError, match="live files changed"):
        Store(herd.root).reflect.run("athena", agent=herd.agent)
    assert herd.head == head and herd.read(L3_PATH).endswith("- Late\n")


def test_a_source_or_inventory_that_changes_blocks_an_import(herd):
    for changed, reason in (("../inventory.json", "changed during the run"), ("../sources/new.md", "new.md (new)")):
        options = herd.importing()
        herd.script({"*": f"write {changed}"})
        assert reason in herd.refused(*herd.reflect("athena", *options))
    (herd.notes / "athena:0.note").unlink()
    assert "sources differ from the inventory" in herd.refused(*herd.reflect("athena", *options))
    assert herd.turns == []


def test_the_gate_guards_l2_but_lets_declared_retention_through(herd):
    lows = "".join(record("low", f"Ping {n} was slow") + "\n" for n in range(20))
    herd.commit({L1_PATH: lows + L1, L2_PATH: "".join(f"- Task {n} is open\n" for n in range(10))})
    herd.script({"*": "empty-l2"})
    said = herd.refused(*herd.reflect("athena"))
    assert "10 of 10 entries were lost" in said and "--allow-mass-loss" in said
    assert herd.note("athena:0")["request"]["limits"]["mass_loss"] == {"percent": 50, "entries": 8}
    assert herd.ok(*herd.reflect("athena", "--allow-mass-loss", "--dry-run")).out.startswith("would")
    herd.script()
    herd.ok(*herd.reflect("athena"))
    assert "Ping" not in herd.read(L1_PATH)
    assert herd.json("check", "--range", "HEAD^..HEAD")["findings"] == []


def test_a_protected_entry_cannot_be_removed(herd):
    herd.commit({L2_PATH: "- [rule] Ask before spending\n"})
    herd.script({"*": "empty-l2"})
    assert "protected entry" in herd.refused(*herd.reflect("athena", "--allow-mass-loss"))


def test_a_retracted_claim_is_told_to_the_agent_and_cannot_return(herd):
    herd.ok("forget", f"{L2_PATH}:1", "--retract")
    herd.script({"*": "l2 - The release is on hold\n"})
    assert "repeats a claim that was retracted" in herd.refused(*herd.reflect("athena"))
    assert herd.note("athena:0")["request"]["retracted"] == ["The release is on hold"]
    # A copy that was there already blocks no cleanup.
    herd.ok(*herd.reflect("boreas"))


def test_a_missing_memory_file_is_an_empty_one(herd):
    herd.commit({L2_PATH: None, L3_PATH: None})
    herd.ok(*herd.reflect("athena"))
    assert herd.read(L3_PATH) == "- Learned in turn athena:0\n" and not (herd.root / L2_PATH).exists()


@pytest.mark.parametrize(
    ("args", "status", "reason"),
    [
        ([], 2, "name one commander, or pass --all"),
        (["athena", "--all"], 2, "name one commander"),
        (["nobody"], 1, "the roster has athena, boreas"),
        (["../athena"], 1, "is not a folder in"),
        (["athena", "--mode", "claude-import"], 2, "needs --inventory FILE and --report FILE"),
        (["athena", "--inventory", "x"], 2, "only for --mode claude-import"),
        (["athena", "--days", "3", "--since", "2026-01-01"], 2, "not both"),
        (["athena", "--timeout", "5", "--no-timeout"], 2, "--no-timeout"),
        (["athena", "--max-concurrency", "2"], 2, "goes with --all"),
        (["athena", "--model", "--yolo"], 2, "not the name of a model"),
        (["athena", "--report", L2_PATH], 2, "would be written over"),
        (["athena", "--report", "no/folder/r.json"], 2, "cannot be written"),
        (["athena", "--extra-schema", "missing.json"], 2, "cannot be read"),
        (["--all", "--ignore-other-commanders"], 2, "does not go with --all"),
        (["--all", "--max-concurrency", "4"], 2, "must be 1, 2 or 3"),
        (["--all", "--expected-count", "2"], 2, "only for --mode claude-import"),
        (["--all", "--mode", "claude-import"], 2, "either --inventory FILE or --source-root DIR"),
    ],
)
def test_bad_arguments_start_no_agent(herd, args, status, reason):
    assert reason in herd.refused(*herd.reflect(*args), status=status)
    assert herd.turns == []


def test_a_symlink_anywhere_below_a_commander_is_refused(herd):
    (herd.root / "commanders/athena/agentcontext/avatar").symlink_to("nowhere")
    assert "commanders/athena/agentcontext/avatar is a symlink" in herd.refused(*herd.reflect("athena"))
    assert herd.turns == []


def test_the_home_and_the_agent_are_found_without_flags(tmp_path, home):
    herd, elsewhere = Herd(home, name=".happyherd"), Sandbox(tmp_path)
    observe = ["reflect", "run", "--mode", "observer"]
    assert "no agent was named" in elsewhere.refused(*observe, "athena", status=2)
    herd.git("config", "memgit.agent", herd.agent)
    elsewhere.ok(*observe, "athena")
    moved = {"HAPPY_HOME_DIR": str(tmp_path)}
    assert "is not a HappyHerd home" in elsewhere.refused(*observe, "athena", env=moved)
    missing = {"HAPPY_HOME_DIR": str(tmp_path / "typo")}
    assert "no HappyHerd home here or at" in elsewhere.refused(*observe, "athena", env=missing)
    elsewhere.ok(*observe, herd.root / "commanders/boreas", env=moved)
    assert "not a program" in herd.refused(*observe, "athena", env={**moved, "MEMGIT_AGENT": "cmd:./missing"})


@pytest.mark.parametrize(
    ("name", "mode", "flags"),
    [
        ("codex", "reflector", ["--sandbox workspace-write", "--model gpt-5.6-sol", "exclude_slash_tmp=true"]),
        ("codex", "observer", ["--sandbox read-only", "--ignore-rules", "model_reasoning_effort=max"]),
        ("claude", "reflector", ["--safe-mode", '"allowUnsandboxedCommands": false', "Bash,Edit,Write"]),
    ],
)
def test_codex_and_claude_get_their_sandbox_flags_and_few_variables(herd, tmp_path, name, mode, flags):
    program = tmp_path / "bin" / name
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(AGENT), str(herd.notes), name])} "$@"\n')
    program.chmod(0o755)
    logins = {"codex": "CODEX_HOME", "claude": "CLAUDE_CONFIG_DIR"}
    env = dict.fromkeys([*logins.values(), "GITHUB_TOKEN", "HAPPY_SESSION"], str(program.parent))
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    herd.ok("reflect", "run", "athena", "--agent", name, "--mode", mode, env={**env, "PATH": path})
    note = herd.note("athena:0")
    assert all(flag in " ".join(note["flags"]) for flag in flags)
    assert env.keys() & note["env"].keys() == {logins[name]}
    assert note["stdin"].startswith("# Your task") and f"# Mode: {mode}" in note["stdin"]
    assert herd.ops().count("reflect") == (mode == "reflector")


def test_the_example_agent_passes_when_named_by_a_relative_path(herd):
    example = os.path.relpath(EXAMPLE, herd.root)
    herd.ok("reflect", "run", "athena", "--agent", f"cmd:python {shlex.quote(example)}")
    assert herd.read(L1_PATH) == L1.replace(f"{LOW}\n", "")
