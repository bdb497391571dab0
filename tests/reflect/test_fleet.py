"""The fleet: batches, the audit, corrections, the frozen roster, and signals."""

import json
import os
import shlex
import signal
import tempfile

import pytest

from tests.reflect.herd import L1, Herd, path_of

NINE = [f"c{n}" for n in range(1, 10)]


@pytest.fixture
def make_herd(tmp_path, monkeypatch):
    made = []

    def make(commanders=("athena", "boreas")):
        made.append(Herd(tmp_path, commanders))
        monkeypatch.setattr(tempfile, "tempdir", str(made[0].temp))
        return made[0]

    yield make
    made[0].assert_nothing_is_left()


@pytest.fixture
def herd(make_herd):
    return make_herd()


def published(herd):
    return herd.git("log", "--reverse", "--format=%(trailers:key=Memory-Commander,valueonly)").split()


def failed(herd, *args):
    ran = herd.run("--json", *herd.reflect("--all", *args))
    assert ran.status == 1, ran.out + ran.err
    return ran.json, ran.err


def test_nine_commanders_migrate_three_at_a_time_with_one_correction_round(make_herd):
    herd = make_herd(NINE)
    # c1 ends last of its batch, and none of the three ends before all have started.
    order = {"c1:0": "after c2:0.done", "c2:0": "after c3:0.done", "c3:0": "after c1:0.note c2:0.note"}
    herd.script({**order, "audit:0": "fail c7 c2"})
    options = ["--mode", "claude-import", "--source-root", herd.sources, "--report", herd.report, "--no-timeout"]
    ran = herd.ok("--json", *herd.reflect("--all", *options, "--expected-count", 9, "--max-concurrency", 3))
    summary = ran.json

    assert published(herd) == [*NINE, "c2", "c7"]
    assert herd.turns == sorted(["audit:0", "audit:1", "c2:1", "c7:1", *(f"{id_}:0" for id_ in NINE)])
    notes = {turn: herd.note(turn) for turn in herd.turns}
    assert max(note["live"] for note in notes.values()) == 3
    assert notes["audit:0"]["live"] == notes["audit:1"]["live"] == 1
    assert len({note["request"]["nonce"] for note in notes.values()}) == 13
    assert (summary["status"], summary["undo"]) == ("success", [])
    rows = summary["commanders"] + summary["corrections"]
    assert [(row["id"], row["phase"], row["coverage_rows"]) for row in rows] == [
        (id_, "published", 3) for id_ in published(herd)
    ]
    assert len({row["run"] for row in rows}) == 11
    assert [(audit["status"], audit["correction_ids"]) for audit in summary["audits"]] == [
        ("fail", ["c2", "c7"]),
        ("pass", []),
    ]

    sidecar, evidence = notes["audit:1"]["sidecar"], notes["audit:1"]["evidence"]
    assert (len(sidecar["items"]), len(sidecar["snapshots"])) == (3, 54)
    assert not any(row["examined"] for row in sidecar["items"] + sidecar["snapshots"])
    original = evidence["commanders/c2/before/2-long-term-memory.md"]
    assert original != evidence["commanders/c2/after/2-long-term-memory.md"]
    assert notes["c2:1"]["evidence"]["original/2-long-term-memory.md"] == original
    assert "audit.json" in notes["c2:1"]["evidence"]

    assert not any(words in ran.out + ran.err for words in ("Private words", "pr:77", "pin compilers", "Learned"))
    assert "pin compilers" in herd.report.read_text() and "Private words" not in herd.report.read_text()
    assert all(herd.read(path_of(id_, 1)) == L1 for id_ in NINE) and herd.is_clean


def test_one_agent_at_a_time_is_the_default_and_a_failure_stops_nobody(herd):
    herd.script({"athena:0": "stray"})
    summary, said = failed(herd)
    assert [(row["status"], row["error"]) for row in summary["commanders"]] == [
        ("failed", "stray-file"),
        ("success", None),
    ]
    assert (summary["error"], published(herd)) == ("commander-failed", ["boreas"])
    assert "notes.txt" in said and "notes.txt" not in json.dumps(summary)
    assert {herd.note(turn)["live"] for turn in herd.turns} == {1}
    assert [c["status"] for c in herd.note("audit:0")["request"]["commanders"]] == ["failed", "success"]


def test_a_correction_can_restore_l1_and_stand_in_for_a_failed_agent(herd):
    herd.script({"boreas:0": "crash", "audit:0": "fail athena boreas", "athena:1": "restore-l1"})
    herd.ok(*herd.reflect("--all"))
    assert published(herd) == ["athena", "athena", "boreas"]
    assert herd.read(path_of("athena", 1)) == L1


def test_undoing_the_fleets_run_takes_back_every_commander_and_correction(herd):
    herd.append(path_of("athena", 2), "- An outside edit\n")
    before = herd.state()[0]
    herd.script({"audit:0": "fail athena"})
    run = herd.json(*herd.reflect("--all"))["run"]
    assert published(herd) == ["athena", "boreas", "athena"]
    herd.ok("undo", run)
    assert herd.state()[0] == before and herd.is_clean


def tasks(count):
    return "".join(f"- Task {n} is open\n" for n in range(count))


@pytest.mark.parametrize(
    ("original", "first", "corrected", "error"), [(1, 20, 1, None), (32, 16, 8, "mass-loss")], ids=["added", "halved"]
)
def test_a_corrections_loss_is_measured_from_the_original(make_herd, original, first, corrected, error):
    herd = make_herd(["athena"])
    herd.commit({path_of("athena", 2): tasks(original)})
    herd.script({"athena:0": f"l2 {tasks(first)}", "audit:0": "fail athena", "athena:1": f"l2 {tasks(corrected)}"})
    summary = herd.run("--json", *herd.reflect("--all")).json
    assert [row["error"] for row in summary["commanders"] + summary["corrections"]] == [None, error]
    assert herd.read(path_of("athena", 2)) == tasks(first if error else corrected)


def test_a_last_audit_that_fails_prints_the_runs_to_undo(herd):
    herd.script({"audit:0": "fail boreas", "audit:1": "fail boreas", "boreas:1": "wrong-digest"})
    before = herd.state()[0]
    ran = herd.run(*herd.reflect("--all", "--max-correction-rounds", 1))
    assert ran.status == 1 and "failed (audit-failed)\n" in ran.out
    assert "boreas  correction 1: failed (wrong-digest), replied" in ran.out
    assert "audit 2: fail (singular_ownership), to correct: boreas\n" in ran.out
    commands = [shlex.split(line) for line in ran.out.splitlines() if " undo " in line]
    assert [words[-1] for words in commands] == [herd.trailers("Memory-Run", rev)[0] for rev in ("HEAD", "HEAD^")]
    for words in commands:
        herd.ok(*words[1:])
    assert herd.state()[0] == before


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("two-faced athena", "bad-audit"),
        ("fail", "bad-audit"),
        ("fail stranger", "bad-reply"),
        ("missing-row", "bad-coverage"),
        ("empty-row", "coverage-incomplete"),
        ("wrong-nonce", "wrong-nonce"),
        ("edit-evidence", "read-only"),
        ("write commanders/new/COMMANDER.md", "roster-changed"),
        (f"write {path_of('athena', 1)}", "live-changed"),
    ],
)
def test_an_audit_that_cannot_be_trusted_fails_the_fleet_and_corrects_nobody(make_herd, fault, code):
    herd = make_herd(["athena"])
    herd.script({"audit:0": fault})
    summary, _ = failed(herd)
    assert (summary["error"], summary["audits"]) == (code, [])
    assert summary["undo"] == [summary["commanders"][0]["run"]]
    assert herd.turns == ["athena:0", "audit:0"]


def test_an_agent_that_touches_another_commander_stops_the_fleet(herd):
    herd.script({"athena:0": f"write {path_of('boreas', 2)}"})
    summary, _ = failed(herd)
    assert [row["status"] for row in summary["commanders"]] == ["failed", "skipped"]
    assert (summary["error"], published(herd), herd.turns) == ("live-changed", [], ["athena:0"])


def test_one_deadline_covers_the_whole_fleet(herd):
    herd.commit({".memgit/config.toml": "[reflect]\ntimeout_seconds = 1\n"})
    herd.script({"*": "hang"})
    summary, _ = failed(herd)
    assert [row["error"] for row in summary["commanders"]] == ["deadline", "deadline"]
    assert (summary["error"], summary["commanders"][1]["phase"]) == ("deadline", "not-started")
    assert set(herd.turns) <= {"athena:0"}


def test_a_dry_run_audits_and_corrects_what_it_would_publish(herd):
    herd.script({"audit:0": "fail athena"})
    before = herd.state()
    summary = herd.json(*herd.reflect("--all", "--dry-run"))
    assert herd.state() == before and [change["commit"] for change in summary["changes"]] == [None] * 3
    name = "commanders/athena/after/2-long-term-memory.md"
    assert herd.note("audit:0")["evidence"][name] != herd.note("audit:1")["evidence"][name]


def test_another_count_than_expected_starts_nothing(herd):
    options = ["--all", *herd.importing(), "--expected-count", 9]
    assert "the roster has 2 commanders, not 9" in herd.refused(*herd.reflect(*options))
    assert herd.turns == []


def test_a_roster_command_names_the_commanders_and_is_asked_again(herd):
    roster = herd.root.parent / "roster.json"
    herd.git("config", "memgit.roster", f"cat {shlex.quote(str(roster))}")
    row = {"id": "boreas", "name": "North Wind", "commanderPath": f"{herd.root}/commanders/athena/COMMANDER.md"}
    roster.write_text(json.dumps({"commanders": [row]}))
    assert "places 'boreas' somewhere other than" in herd.refused(*herd.reflect("--all"))
    roster.write_text(json.dumps({"commanders": [row]}).replace("athena", "boreas"))
    herd.script({"audit:0": "write ../roster.json"})
    assert failed(herd)[0]["error"] == "bad-roster"
    assert published(herd) == ["boreas"]
    assert herd.note("boreas:0")["request"]["commander"]["name"] == "North Wind"


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_signals_end_every_group_and_start_and_publish_nothing_more(make_herd, number, status):
    herd = make_herd(NINE[:5])
    herd.script({"c4:0": "deaf"})
    heed_sigint = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with herd.spawn(*herd.reflect("--all", "--max-concurrency", 2, "--no-timeout"), preexec_fn=heed_sigint) as process:
        herd.await_file("c3:0.done")
        herd.await_file("c4:0.hanging")
        process.send_signal(number)
        # The clean-up is under way now, and waits for an agent that will not go.
        herd.await_file("termed")
        process.send_signal(number)
        out, err = process.communicate()
    assert (process.returncode, out) == (status, "")
    assert published(herd) == ["c1", "c2"] and herd.is_clean
    assert f"newest first: {herd.trailers('Memory-Run')[0]} " in err
    assert herd.turns == ["c1:0", "c2:0", "c3:0", "c4:0"]


def test_a_signal_just_after_a_commit_still_names_its_run(herd, monkeypatch):
    from memgit.engine.transaction.publish import Transaction

    real = Transaction.publish
    monkeypatch.setattr(Transaction, "publish", lambda *a, **k: real(*a, **k) and os.kill(os.getpid(), signal.SIGTERM))
    previous = signal.signal(signal.SIGTERM, lambda number, frame: None)
    try:
        ran = herd.run(*herd.reflect("--all"))
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert ran.status == 1 and published(herd) == ["athena"]
    assert f"newest first: {herd.trailers('Memory-Run')[0]}\n" in ran.err


def test_a_signal_during_publication_takes_every_file_back(herd, monkeypatch):
    from memgit.engine.transaction import publish

    def signalling(real):
        def call(*args, **options):
            assert "Learned" in herd.read(path_of("athena", 3))
            os.kill(os.getpid(), signal.SIGTERM)
            return real(*args, **options)

        return call

    # Once with the files replaced, and again while they are being put back.
    monkeypatch.setattr(publish.Transaction, "_land", signalling(publish.Transaction._land))
    monkeypatch.setattr(publish.WorkTree, "restore", signalling(publish.WorkTree.restore))
    delivered = []
    previous = signal.signal(signal.SIGTERM, lambda number, frame: delivered.append(number))
    try:
        assert "a signal stopped the run" in herd.refused(*herd.reflect("--all"))
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert delivered == [signal.SIGTERM] and herd.turns == ["athena:0"]
