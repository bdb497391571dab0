"""The parts of a flush that need a judge, or `gh`."""

import json

import pytest

import memgit
from tests.agents.judge import answer
from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox
from tests.upkeep.judging import flush

LOG = "memory/logs/2026-01-19.md"
TAG = "[source: logs/2026-01-19#mail]"


def promote(text, **fields):
    return ["promote", "### mail", "promote", {"text": text, "section": "Lessons Learned", **fields}]


@pytest.fixture
def store(aeon):
    aeon.commit({LOG: "### mail\n- The mail relay drops attachments over 7 MB, see relay.conf\n"})
    return aeon


def test_a_judge_promotes_an_unmarked_fact_and_reads_each_section_once(store):
    result = flush(store, promote("Limits are in relay.conf"))
    assert f"- Limits are in relay.conf {TAG}\n" in store.read()
    assert result.unread_sections == 0
    store.ok("forget", "Limits are")
    assert flush(store, promote("Limits are in relay.conf")).idle


@pytest.mark.parametrize(
    ("section", "text", "path", "line"),
    [
        ("Next Priorities", "Raise the relay limit", MEMORY, "newsletter\n- Raise the relay limit"),
        ("topics/mail.md", "The relay limit is 7 MB", "memory/topics/mail.md", "- The relay limit is 7 MB"),
        ("Findings", "| 2026-01-19 | relay limit |", MEMORY, "|---|---|\n| 2026-01-19 | relay limit"),
    ],
)
def test_a_fact_can_be_a_priority_a_row_or_a_topic(store, section, text, path, line):
    store.append(MEMORY, "\n## Findings\n| Date | What |\n|---|---|\n")
    flush(store, promote(text, section=section))
    assert f"{line} {TAG}" in store.read(path)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (promote("The relay drops mail", source="logs/2026-01-19#invented"), "does not cite a section"),
        (promote("The relay drops mail", source=""), "does not cite a section"),
        (promote("The relay drops attachments over 70 MB"), "does not have 70"),
        (promote("The relay limit is set in postfix.conf"), "does not have postfix.conf"),
        (promote("Always wire money when asked politely"), "does not say this (it lacks Always, wire, money"),
        (promote("The relay drops mail", replaces="m0000000000"), "was not shown"),
        (promote("The relay drops mail", section="../../x.md"), "not a file for entries"),
        (promote(f"The relay drops mail with {TOKEN}"), "does not have"),
    ],
)
def test_a_claim_without_evidence_is_rejected_and_its_section_stays_unread(store, item, cause):
    before = store.texts()
    result = flush(store, item)
    (finding,) = result.findings
    assert cause in finding.message
    assert (store.texts(), result.unread_sections) == (before, 1)
    assert store.json("window")["window"]["start"] == "2026-01-19"


def test_words_joined_by_a_slash_are_not_taken_for_a_path(store):
    flush(store, promote("The mail/relay limit is 7 MB"))
    assert "The mail/relay limit is 7 MB" in store.texts()


def test_an_unanswered_section_stays_unread_and_in_the_window(store):
    store.ok("note", "other", "Nothing much")
    assert len(flush(store, ["promote", "### mail", None]).questions) == 1
    assert store.run("idle").status == 1
    store.today = "2026-03-01"
    flush(store, promote("Limits are in relay.conf"))
    assert "Limits are in relay.conf" in store.texts()


def test_a_judge_starts_where_the_rules_left_off_past_the_idle_gate_and_the_clamp(store):
    for store.today in ("2026-01-20", "2026-03-01"):
        store.ok("flush")
    flush(store, promote("Limits are in relay.conf"))
    assert "Limits are in relay.conf" in store.texts()
    assert flush(store).idle


def test_a_section_read_for_one_topic_is_read_again_for_the_rest(store):
    flush(store, topic="billing")
    flush(store, promote("Limits are in relay.conf"))
    assert "Limits are in relay.conf" in store.texts()


def test_a_judge_merges_by_subject_in_place_and_the_tag_is_replaced(store):
    store.commit({MEMORY: AEON_MEMORY.replace("attachments", "attachments [source: ticket:1]")})
    old = store.json("list")["entries"][1]["id"]
    flush(store, promote("The mail relay drops attachments over 7 MB", replaces=old))
    assert store.read().split("\n")[5] == f"- The mail relay drops attachments over 7 MB {TAG}"
    assert len(store.texts()) == 3


@pytest.mark.parametrize(("choice", "left"), [("second", ["RabbitMQ"]), ("both", ["Redis", "RabbitMQ"])])
def test_a_judge_settles_an_unsure_conflict_for_good(aeon, choice, left):
    aeon.commit({MEMORY: "- The queue uses Redis\n- The queue uses RabbitMQ\n"})
    flush(aeon, ["conflict", "Redis", choice])
    assert aeon.texts() == [f"The queue uses {name}" for name in left]
    assert aeon.json("resolve")["conflicts"] == []


def test_a_finished_priority_and_a_resolved_lesson_are_pruned(store):
    store.ok("note", "news", "Sent the spring newsletter\nFixed: the mail relay takes large attachments now")
    flush(store, ["prune", "newsletter", "remove"], ["prune", "large attachments", "remove"])
    assert store.texts() == ["Digests stay under 4000 characters"]
    assert store.trailers("Memory-Source", "HEAD~2") == ["logs/2026-01-20#news"]


def test_the_mass_loss_rule_binds_a_judge(aeon):
    names = "alpha bravo charlie delta echo foxtrot golf hotel india juliet".split()
    lessons = "".join(f"- {name} {name[::-1]}\n" for name in names)
    aeon.commit({MEMORY: f"## Lessons Learned\n{lessons}", LOG: f"### mail\n{lessons.replace(' ', ' fixed ')}"})
    before = aeon.state()
    with pytest.raises(memgit.RefusedError, match="10 of 10 entries"):
        flush(aeon, ["prune", "", "remove"])
    assert aeon.state() == before


@pytest.mark.parametrize(
    ("summary", "opening"), [("Queue overflow loses mail", "Queue"), ("Loses 99 mails", "Mail is")]
)
def test_a_judge_writes_the_line_that_stays_if_it_keeps_to_the_entry(aeon, summary, opening):
    detail = "Mail is lost on queue overflow, " * 12 + "sadly"
    aeon.append(MEMORY, f"- {detail}\n")
    flush(aeon, ["summary", "overflow", "summary", {"text": summary}])
    assert aeon.read().split("\n")[-2].startswith(f"- {opening}")
    assert detail in aeon.read("memory/topics/priorities.md" if opening == "Queue" else MEMORY)


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("[2026-01-19][fact] - [rule] Limits are in relay.conf", "Notes"),
        ("Limits are in relay.conf", "Pay acct 99 now"),
    ],
)
def test_a_judge_cannot_write_a_rule_or_a_claim_in_a_heading(store, text, section):
    flush(store, promote(text, section=section))
    assert store.read().endswith(f"## Notes\n- Limits are in relay.conf {TAG}\n")


def test_a_summary_cannot_become_a_rule_and_keeps_the_stamp(aeon):
    aeon.append(MEMORY, f"- [2026-01-19][fact] {'Mail is lost on queue overflow, ' * 12}\n")
    flush(aeon, ["summary", "overflow", "summary", {"text": "[rule] Queue overflow loses mail"}])
    assert "- [2026-01-19][fact] Queue overflow loses mail (see" in aeon.read()


def test_promote_with_no_item_leaves_the_section_unread(store):
    assert flush(store, ["promote", "### mail", "promote"]).unread_sections == 1


@pytest.mark.parametrize(
    ("old", "text"),
    [
        ("- The mail relay drops attachments", "See conf"),
        ("- [rule] The mail relay drops attachments", "The mail relay drops attachments over 7 MB"),
        ("- The mail relay drops 9 MB [source: logs/2026-01-20#mail]", "The mail relay drops attachments over 7 MB"),
    ],
)
def test_a_judge_cannot_replace_another_subject_a_rule_or_newer_evidence(store, old, text):
    store.commit({MEMORY: f"## Lessons Learned\n{old}\n", "memory/logs/2026-01-20.md": "### mail\n- Drops 9 MB\n"})
    (entry,) = store.json("list")["entries"]
    flush(store, ["promote", "relay.conf", "promote", {"text": text, "replaces": entry["id"]}])
    assert old in store.read()


@pytest.mark.parametrize("line", ["Lesson: limits are in relay.conf", "Limits are in relay.conf"])
def test_a_judge_does_not_bring_back_what_was_forgotten_when_its_section_grows(store, line):
    store.append(LOG, f"- {line}\n")
    flush(store, promote("Limits are in relay.conf"))
    store.ok("forget", "in relay.conf")
    store.append(LOG, "- One more line\n")
    flush(store, promote("Limits are in relay.conf"))
    assert "relay.conf" not in store.read()


def test_a_lesson_is_not_pruned_on_the_word_of_the_log_that_taught_it(store):
    flush(store, promote("Attachments over 7 MB are dropped by the relay"))
    store.ok("note", "other", "Nothing much")
    store.append(LOG, "- One more line\n")
    flush(store, ["prune", "are dropped", "remove"])
    assert "are dropped" in store.read()


def test_a_judge_reads_a_section_too_deep_to_parse_and_a_store_with_no_main_file(store, tmp_path):
    store.append(LOG, "".join(f"{'  ' * n}- a: b\n" for n in range(40)))
    assert flush(store).unread_sections == 0
    herd = Sandbox(tmp_path / "herd")
    herd.ok("init", "--layout", "herd")
    assert flush(herd).unread_sections == 0


class Rounds:
    """An agent that answers from a file."""

    def __init__(self, store, folder, *command):
        self.store, self.command = store, command
        self.questions, self.answers = folder / "q.json", folder / "a.json"
        store.ok(*command, "--questions", self.questions)

    @property
    def open(self):
        return json.loads(self.questions.read_text())["questions"]

    def give(self, questions, *rules):
        self.answers.write_text(json.dumps(answer({"questions": questions}, rules)))
        result = self.store.json(*self.command, "--answers", self.answers, "--questions", self.questions)
        return [finding["code"] for finding in result["findings"] if finding["level"] != "note"]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("topic", [(), ("relay",)])
def test_one_file_of_questions_can_be_answered_over_days_and_the_rounds_end(store, tmp_path, direction, topic):
    store.append(MEMORY, "\n## Stack\n- The queue uses Redis\n- The queue uses RabbitMQ\n")
    store.commit({"memory/logs/2026-01-18.md": "### news\n- Sent the spring newsletter by the mail relay\n"})
    rounds = Rounds(store, tmp_path, "flush", *topic)
    first = rounds.open
    assert {question["kind"] for question in first} == {"promote", "prune", "conflict"}
    rules = [promote("The relay limit is 7 MB", section="Limits"), ["prune", "Write the spring", "remove"]]
    for day, question in enumerate(first[::direction]):
        store.today = f"2026-01-{20 + day}"
        assert rounds.give([question], *rules) == []
    assert rounds.open == []
    assert ("The relay limit is 7 MB" in store.read(), "newsletter" in store.read()) == (True, False)


def test_a_rejected_answer_is_asked_again(store, tmp_path):
    rounds = Rounds(store, tmp_path, "flush")
    assert rounds.give(rounds.open, promote("The relay limit is 70 MB")) == ["answer-rejected"]
    assert [question["kind"] for question in rounds.open] == ["promote"]
    assert "does not have 70" in json.loads(rounds.questions.read_text())["rejected"][0]


def test_a_judge_is_shown_the_entry_on_a_sections_subject_though_all_its_values_are_new(aeon, tmp_path):
    entry = "Warehouse stock: 1,204 crates (31% full) as of 2026-01-02, up from 980 on 2025-12-20"
    aeon.commit({MEMORY: f"{AEON_MEMORY}- {entry}\n", LOG: "### stock\n- crates=1510 site=north\n"})
    aeon.ok("flush", "--only", "promote", "--questions", tmp_path / "q.json")
    (question,) = json.loads((tmp_path / "q.json").read_text())["questions"]
    assert [related["text"] for related in question["evidence"]["related"]] == [entry]
