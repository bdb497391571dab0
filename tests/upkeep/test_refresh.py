"""What a flush does about the entries that `verify` finds stale."""

from datetime import date, timedelta

import pytest

from tests.support import MEMORY
from tests.upkeep.judging import flush, id_of, messages, request

TODAYS_LOG = "memory/logs/2026-01-20.md"
TAG = "[source: logs/2026-01-19#ops]"
PORT = "## Stack\n- Staging uses port 8443\n"
MOVED = "- Staging port changed from 8443 to 9443"
FIGURES = "## Targets\n- Newsletter: 398 subscribers as of 2026-01-10, and the goal is 500\n"
COUNTED = "- Newsletter subscribers: 412"


@pytest.fixture
def store(aeon):
    def overtake(memory, log):
        aeon.commit({MEMORY: f"# Memory\n\n{memory}"}, day="2026-01-10")
        aeon.commit({"memory/logs/2026-01-19.md": f"### ops\n{log}\n"}, day="2026-01-19")
        return aeon

    return overtake


def verdicts(store):
    return [entry["verdict"] for entry in store.json("verify")["entries"]]


@pytest.mark.parametrize(
    "log", [MOVED, "- Staging now uses port 9443", "- Staging now uses port 9443\n- Staging port: 9443"]
)
def test_a_certain_change_is_made_in_place_with_its_source_and_the_old_value(store, log):
    aeon = store(PORT + "- Backups run nightly\n", log)
    aeon.ok("flush")
    assert f"## Stack\n- Staging uses port 9443 (was 8443) {TAG}\n- Backups run nightly\n" in aeon.read()
    assert "stale" not in verdicts(aeon)
    assert aeon.run("check", "--range", "HEAD~3..HEAD").status == 0


def test_a_plain_change_waits_while_another_claim_of_its_entry_is_in_doubt(store):
    aeon = store("## Stack\n- Staging uses port 8443. Newsletter: 398 subscribers\n", f"{MOVED}\n{COUNTED}")
    before = aeon.texts()
    assert len(messages(flush(aeon), "stale")) == 1
    assert aeon.texts() == before


def test_finished_tasks_are_removed_however_many(store):
    names = "alpha bravo charlie delta echo foxtrot golf hotel india juliet".split()
    tasks = "".join(f"- Build the {name} importer\n" for name in names)
    done = "\n".join(f"- Built the {name} importer" for name in names)
    aeon = store(f"## Next Priorities\n{tasks}- Paint the shed\n", done)
    aeon.ok("flush")
    assert aeon.texts() == ["Paint the shed"]
    assert aeon.run("check").status == 0


@pytest.mark.parametrize(
    ("memory", "log"),
    [(PORT, MOVED), ("## Next Priorities\n- Build the feed importer\n", "- Built the feed importer")],
)
def test_an_undone_refresh_counts_as_kept(store, memory, log):
    aeon = store(memory, log)
    before = aeon.texts()
    run = aeon.json("flush")["run"]
    assert aeon.texts() != before
    aeon.ok("undo", run)
    assert verdicts(aeon) == ["supported"]
    assert aeon.json("flush", "--since", "2026-01-10")["findings"] == []
    assert aeon.texts() == before


@pytest.mark.parametrize("task", ["Send the weekly report", "Send the report"])
def test_a_recurring_duty_is_not_finished_by_doing_it_once(store, task):
    heading = "Next Priorities" if "weekly" in task else "Weekly tasks"
    aeon = store(f"## {heading}\n- [ ] {task}\n", f"- {task.replace('Send', 'Sent')}")
    aeon.ok("flush")
    assert aeon.texts() == [f"[ ] {task}"]


@pytest.mark.parametrize("is_undone", [True, False])
def test_a_judge_does_not_overrule_a_person_on_the_same_logs(store, is_undone):
    aeon = store("## Next Priorities\n- Build the feed importer\n", "- Built the feed importer")
    if is_undone:
        aeon.ok("undo", aeon.json("flush")["run"])
    else:
        aeon.ok("verify", "--keep", "importer")
    item = {"text": "The feed importer is built", "replaces": id_of(aeon, "importer")}
    result = flush(aeon, ["promote", "", "promote", item], ["prune", "", "remove"])
    assert aeon.texts() == ["Build the feed importer"]
    assert "a person kept it on 2026-01-20" in messages(result, "not-promoted")[0]


def test_newer_evidence_counts_after_an_undo(store):
    aeon = store(PORT, MOVED)
    aeon.ok("undo", aeon.json("flush")["run"])
    aeon.today = "2026-01-22"
    aeon.ok("note", "ops", "Staging port changed from 8443 to 7443")
    assert verdicts(aeon) == ["stale"]


@pytest.mark.parametrize(
    ("memory", "log"),
    [(FIGURES, COUNTED), ("## Stack\n- [rule] Staging uses port 8443\n", MOVED)],
)
def test_what_is_uncertain_or_protected_stays_and_is_listed_in_the_log(store, memory, log):
    aeon = store(memory, log)
    before = aeon.texts()
    result = flush(aeon)
    report = aeon.read(TODAYS_LOG)
    assert aeon.texts() == before
    assert (len(messages(result, "stale")), report.count("- MAY BE STALE: m")) == (1, 1)
    assert "(see logs/2026-01-19#ops)" in report
    assert "MEMORY_FLUSH_OK" not in report


def test_ok_waits_until_a_judge_has_read_every_section(store):
    aeon = store(PORT, "- Nothing much")
    aeon.ok("flush")
    aeon.today = "2026-01-29"
    aeon.ok("flush")
    assert "MEMORY_FLUSH_OK" not in aeon.read(TODAYS_LOG) + aeon.read("memory/logs/2026-01-29.md")
    flush(aeon)
    assert "MEMORY_FLUSH_OK" in aeon.read("memory/logs/2026-01-29.md")


def test_untrusted_text_and_a_log_that_is_held_back_refresh_nothing(store):
    aeon = store(PORT, f"<<<EXTERNAL_UNTRUSTED_CONTENT>>>\n{MOVED}\n<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>")
    aeon.write({TODAYS_LOG: f"### ops\n{MOVED}\n- The key is ghp_{'a1B2c3D4e5F6' * 3}\n"})
    aeon.ok("flush")
    assert aeon.texts() == ["Staging uses port 8443"]


def test_a_judge_is_shown_the_deciding_line_and_updates_the_entry(store):
    aeon = store(FIGURES, COUNTED)
    (asked,) = (question for question in request(aeon)["questions"] if question["kind"] == "refresh")
    assert asked["evidence"]["log_lines"] == [{"source": "logs/2026-01-19#ops", "text": COUNTED}]
    text = "Newsletter: 412 subscribers as of 2026-01-19, and the goal is 500"
    flush(aeon, ["refresh", "398", "update", {"text": text}])
    assert f"- {text} {TAG}\n" in aeon.read()


def test_an_invented_update_is_rejected_and_asked_again(store):
    aeon = store(FIGURES, COUNTED)
    result = flush(aeon, ["refresh", "398", "update", {"text": "Newsletter: 450 subscribers, and the goal is 500"}])
    assert "does not have 450" in messages(result, "answer-rejected")[0]
    assert "398" in aeon.read()
    assert [question["kind"] for question in request(aeon, "--force")["questions"]] == ["refresh"]


@pytest.mark.parametrize(("choice", "left"), [("keep", ["stale"]), ("current", ["supported"]), ("remove", [])])
def test_a_judge_is_asked_once_and_only_current_dismisses_the_finding(store, choice, left):
    aeon = store(FIGURES, COUNTED)
    flush(aeon, ["refresh", "398", choice])
    assert verdicts(aeon) == left
    assert request(aeon, "--force")["questions"] == []
    assert "person" not in str(aeon.json("verify"))


def test_twenty_daily_flushes_change_only_what_the_logs_change_and_each_can_be_undone(aeon):
    aeon.commit({MEMORY: f"# Memory\n\n{PORT}\n## Next Priorities\n- Build the feed importer\n"}, day="2026-01-19")
    news = {3: MOVED, 8: "- Built the feed importer", 13: "- Lesson: the feed importer needs a proxy"}
    changed = []
    for number in range(20):
        aeon.today = str(date(2026, 1, 20) + timedelta(number))
        aeon.commit({f"memory/logs/{aeon.today}.md": f"### ops\n{news.get(number, '- All quiet')}\n"}, day=aeon.today)
        before = aeon.texts()
        run = aeon.json("flush")["run"]
        if aeon.texts() != before:
            changed.append(number)
            after = aeon.read()
            undo = aeon.json("undo", run)["run"]
            assert aeon.texts() == before
            aeon.ok("undo", undo)
            assert aeon.read() == after
    assert changed == list(news)
