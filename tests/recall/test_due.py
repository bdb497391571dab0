"""`recall event` and `due`: a test for each rule about when a note is made."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from memgit import JudgeError, Judging, Store
from memgit.api import open_workspace
from memgit.recall.api import Recall
from memgit.recall.settings import RecallSettings
from tests.oracle import hermes_says
from tests.support import TOKEN

NOON = datetime(2026, 1, 20, 12, tzinfo=UTC)
NOTE = "memories/recall/Fix-Mower-1.md"


def recall(box, minutes=0):
    """The store's recall commands, that many minutes after noon."""

    def open_later():
        workspace = open_workspace(Store(box.root, env=box.env()))
        workspace.now = NOON + timedelta(minutes=minutes)
        return workspace

    return Recall(open_later)


class Writer:
    """A judge who gives the same fields for each conversation, and keeps the evidence that it saw."""

    def __init__(self, choice="write", **fields):
        self.choice = choice
        self.fields = {"name": "Fix-Mower", "title": "Mower trouble", "summary": "The plug was fouled.", **fields}
        self.seen = []

    def __call__(self, request):
        self.seen += [question["evidence"] for question in request["questions"]]
        items = [{"section": k, "text": v, "source": "", "replaces": ""} for k, v in self.fields.items()]
        return {"answers": [{"id": q["id"], "choice": self.choice, "items": items} for q in request["questions"]]}


def states(box, minutes, judge=None, **options):
    result = recall(box, minutes).due(judging=Judging(judge), **options)
    return [conversation.state for conversation in result.conversations]


def line(role, content, minutes=-5, **more):
    time = (NOON + timedelta(minutes=minutes, milliseconds=250)).isoformat()
    return json.dumps({"type": role, "timestamp": time, "message": {"role": role, "content": content}, **more}) + "\n"


@pytest.fixture
def talk(tmp_path):
    """A transcript in Claude Code's form, cut off in the middle of a line."""
    file = tmp_path / "talk.jsonl"
    file.write_text(
        line("user", "My mower will not start.<system-reminder>injected</system-reminder>", -30)
        + line("user", "injected", isMeta=True)
        + line("assistant", [{"type": "tool_use", "name": "Skill", "input": {"skill": "small-engines"}}])
        + line("user", [{"type": "tool_result", "is_error": True, "content": f"denied for {TOKEN}"}])
        + line("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "The plug is fouled."}])
        + '{"type": "ai-title", "aiTitle": "Mower will not start"}\n{"type": "us\n'
    )
    return file


def test_a_conversation_is_due_after_60_idle_minutes(hermes, talk):
    recall(hermes, -20).event("c1", transcript=talk)
    recall(hermes).event("c1")
    assert [states(hermes, minutes, Writer()) for minutes in (59, 60, 61)] == [["active"], ["saved"], []]


def test_a_judge_writes_the_note_and_the_transcript_gives_times_and_skills(hermes, talk):
    recall(hermes).event("c1", transcript=talk, ended=True)
    judge = Writer(title="", decision="Change the plug", outcome="It starts.", pitfall="A tool was denied")
    states(hermes, 0, judge)
    assert judge.seen[0]["transcript"] == [
        "user: My mower will not start.",
        "tool call: Skill skill: small-engines",
        "tool error: denied for [secret hidden]",
        "assistant: The plug is fouled.",
    ]
    note = hermes.read(NOTE)
    assert note.startswith("# Mower will not start\n\n- Start: 2026-01-20 11:30+00:00\n- End: 2026-01-20 11:55+00:00\n")
    assert all(text in note for text in ("- Change the plug", "It starts.", "- A tool was denied", "[small-engines]("))
    assert hermes.read("memories/MEMORY-INDEX.md") == "Fix-Mower-1.md\n1/20/26\n"
    assert hermes.trailers("Memory-Source") == ["recall/Fix-Mower-1.md", "conversation:c1"]


def test_a_long_turn_that_sends_no_event_is_not_idle(hermes, talk):
    recall(hermes).event("c1", transcript=talk)
    talk.write_text(talk.read_text() + line("assistant", "Still at it.", 50))
    assert states(hermes, 70, Writer()) == ["active"]


def test_a_request_is_due_at_once_even_without_a_transcript(hermes):
    recall(hermes).event("c1", prompt="Remember this: the plug was fouled")
    judge = Writer()
    assert (states(hermes, 0, judge), judge.seen[0]["requests"]) == (["saved"], ["Remember this: the plug was fouled"])


def test_an_event_makes_no_commit_and_stores_no_secret_and_no_ordinary_prompt(hermes):
    hermes.append("memories/USER.md", "\n§\nAn outside edit")
    before = hermes.state()
    for prompt in ("an ordinary prompt", f"remember this: {TOKEN}"):
        assert hermes.ok("recall", "event", "c1", "--prompt", prompt).out == ""
    [record] = [file.read_text() for file in hermes.root.glob(".git/memgit/recall/*/*.json")]
    assert ("remember this" in record, TOKEN in record, "ordinary" in record) == (True, False, False)
    assert hermes.state() == before


def test_without_a_judge_or_with_a_failing_one_conversations_stay_queued(hermes, talk):
    recall(hermes).event("c1", transcript=talk)
    assert states(hermes, 90) == ["queued"]
    with pytest.raises(JudgeError):
        states(hermes, 90, lambda request: "nonsense")
    assert states(hermes, 90, Writer(name="../escape")) == states(hermes, 90, Writer(summary="")) == ["queued"]
    assert states(hermes, 90, Writer(), dry_run=True) == states(hermes, 90, Writer()) == ["saved"]


@pytest.mark.parametrize(
    ("prompt", "include_cron", "state"),
    [(None, False, "skipped"), (None, True, "saved"), ("remember this", False, "saved")],
)
def test_cron_jobs_are_skipped_unless_asked_for(hermes, talk, prompt, include_cron, state):
    recall(hermes).event("c1", transcript=talk, cron=True, prompt=prompt)
    assert states(hermes, 60, Writer(), include_cron=include_cron) == [state]
    assert (states(hermes, 61), (hermes.root / NOTE).exists()) == ([], state == "saved")


def test_a_resumed_conversation_is_read_from_its_last_note_and_joins_its_series(hermes, talk):
    recall(hermes).event("c1", transcript=talk)
    states(hermes, 60, Writer())
    recall(hermes, 70).event("c1", transcript=talk)
    judge = Writer(name="Other-Name", summary="A wheel is loose.")
    assert (states(hermes, 130, judge), judge.seen) == (["nothing-new"], [])
    talk.write_text(talk.read_text() + line("user", "Now a wheel is loose.", 7200))
    recall(hermes, 7200).event("c1", transcript=talk)
    assert states(hermes, 7300, judge) == ["saved"]
    assert (judge.seen[0]["transcript"], judge.seen[0]["series"]["name"]) == (
        ["user: Now a wheel is loose."],
        "Fix-Mower",
    )
    assert hermes.read("memories/MEMORY-INDEX.md") == "Fix-Mower-1.md\n1/20/26\nFix-Mower-2.md\n1/25/26\n"


def test_the_judge_reads_a_possible_match_and_a_mere_follow_up_makes_no_note(hermes, talk):
    recall(hermes).event("c1", transcript=talk, ended=True)
    states(hermes, 0, Writer())
    recall(hermes).event("c2", transcript=talk, ended=True)
    head, judge = hermes.head, Writer("nothing-new")
    assert (states(hermes, 0, judge), states(hermes, 0), hermes.head) == (["nothing-new"], [], head)
    assert "The plug was fouled." in judge.seen[0]["candidates"][0]["latest_notes"][0]


def test_a_conversation_that_matches_nothing_must_get_a_note(hermes, talk):
    recall(hermes).event("c1", transcript=talk, ended=True)
    [question] = recall(hermes).due().questions
    assert list(question.choices) == ["write"]


def test_what_the_judge_made_up_is_left_out(hermes, talk):
    recall(hermes).event("c1", transcript=talk, ended=True)
    result = recall(hermes).due(judging=Judging(Writer(summary="The plug was fouled. A new one costs 14 euros.")))
    assert "## Summary\n\nThe plug was fouled.\n" in hermes.read(NOTE)
    assert [finding.code for finding in result.findings] == ["ungrounded"]


def test_a_request_that_arrives_while_the_judge_thinks_stays_queued(hermes, talk):
    recall(hermes).event("c1", transcript=talk, prompt="remember this")

    def judge(request):
        recall(hermes, 1).event("c1", prompt="remember that too")
        return Writer()(request)

    assert states(hermes, 0, judge) == ["saved"]
    assert recall(hermes, 2).due().questions[0].evidence["requests"] == ["remember that too"]


def test_a_long_transcript_is_cut_to_size_and_keeps_both_ends(hermes, talk):
    talk.write_text("".join(line("user", f"turn {n} " + "word " * 100) for n in range(300)))
    recall(hermes).event("c1", transcript=talk, ended=True)
    shown = recall(hermes).due().questions[0].evidence["transcript"]
    assert (shown[0][:12], shown[-1][:14], "[...]" in shown) == ("user: turn 0", "user: turn 299", True)
    assert sum(map(len, shown)) <= RecallSettings().max_transcript_chars


def test_a_conversation_without_a_transcript_stays_until_it_is_dropped(hermes):
    hermes.ok("recall", "event", "c1", "--ended", "--transcript", ".env")
    assert "--drop" in hermes.ok("recall", "due").err
    assert hermes.ok("recall", "due", "--drop", "c1").out == "1 conversation dropped\n"
    assert hermes.ok("recall", "due").out == "nothing is due\n"


def test_a_damaged_record_does_not_stop_the_others(hermes):
    hermes.ok("recall", "event", "c1")
    next(hermes.root.glob(".git/memgit/recall/*/*.json")).write_text("{")
    hermes.ok("recall", "event", "c2")
    result = hermes.json("recall", "due")
    assert ([c["id"] for c in result["conversations"]], result["findings"][0]["code"]) == (["c2"], "bad-queue")


@pytest.mark.parametrize(
    ("payload", "is_due"),
    [
        ({"hook_event_name": "UserPromptSubmit", "prompt": "remember this"}, True),
        ({"hook_event_name": "SessionEnd"}, True),
        ({"hook_event_name": "pre_llm_call", "extra": {"user_message": "add to memory"}}, True),
        ({"hook_event_name": "on_session_end", "extra": {"platform": "cli"}}, False),
        ({"hook_event_name": "on_session_finalize", "extra": {"platform": "cli"}}, True),
        ({"hook_event_name": "on_session_finalize", "extra": {"platform": "cron"}}, False),
    ],
)
def test_event_reads_a_hosts_hook_json(hermes, payload, is_due):
    assert hermes.json("recall", "event", stdin=json.dumps({"session_id": "c1", **payload}))["due"] is is_due


@pytest.mark.parametrize(("args", "stdin"), [((), "{"), ((), "{}"), (("--bogus",), ""), (("c1", "--at", "noon"), "")])
def test_event_never_exits_2(hermes, args, stdin):
    assert "error: " in hermes.refused("recall", "event", *args, stdin=stdin, status=1)


def test_event_does_nothing_in_a_layout_without_recall(aeon):
    assert not aeon.json("recall", "event", "c1")["recorded"]
    assert not (aeon.root / ".git/memgit").exists()


def test_conversations_are_read_from_the_database_of_the_real_hermes(hermes):
    script = """
from hermes_state import SessionDB
db = SessionDB()
db.create_session("s1", "cli")
db.set_session_title("s1", "Mower will not start")
db.append_message("s1", "user", [{"type": "text", "text": "My mower will not start."}])
call = {"id": "1", "function": {"name": "skill_view", "arguments": json.dumps({"name": "small-engines"})}}
db.append_message("s1", "assistant", None, tool_calls=[call])
db.append_message("s1", "tool", json.dumps({"error": "no such skill"}))
db.end_session("s1", "compression")
db.create_session("s2", "cli", parent_session_id="s1")
db.append_message("s2", "user", "Now a wheel is loose.", timestamp=4e9)
db.create_session("s3", "cron")
db.append_message("s3", "user", "Send the digest.")
"""
    hermes_says(hermes, script)
    recall(hermes).event("s1", ended=True)
    judge = Writer()
    assert states(hermes, 0, judge) == ["saved"]
    assert (judge.seen[0]["title"], judge.seen[0]["transcript"]) == (
        "Mower will not start",
        [
            "user: My mower will not start.",
            "tool call: skill_view name: small-engines",
            "tool error: error: no such skill",
        ],
    )
    for session in ("s2", "s3"):
        recall(hermes).event(session, ended=True)
    assert states(hermes, 0, Writer(name="Other-Name", summary="A wheel is loose.")) == ["saved", "skipped"]
    assert "A wheel is loose." in hermes.read("memories/recall/Fix-Mower-2.md")
    assert hermes.is_clean


def test_two_conversations_on_one_subject_in_one_run_share_a_series(hermes):
    recall(hermes).event("c1", prompt="Remember this: the mower's plug was fouled")
    recall(hermes, 1).event("c2", prompt="Remember this: the mower's blade is bent")
    writers = {"c1": Writer(), "c2": Writer(name="Repair-Mower", summary="The blade is bent.")}

    def judge(request):
        chosen = ((writers.get(q["evidence"].get("conversation"), Writer("first")), q) for q in request["questions"])
        return {"answers": [writer({"questions": [question]})["answers"][0] for writer, question in chosen]}

    assert states(hermes, 1, judge) == ["saved", "saved"]
    assert hermes.read("memories/MEMORY-INDEX.md") == "Fix-Mower-1.md\n1/20/26\nFix-Mower-2.md\n1/20/26\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("sessions/c1.jsonl", '{"role": "session_meta"}\n{"role": "user", "content": "It will not start."}\n'),
        ("sessions/session_c1.json", '{"messages": [\n{"role": "user", "content": "It will not start."}\n]}'),
        ("talk.txt", "It will not start.\n"),
    ],
)
def test_other_forms_of_transcript_are_read(hermes, path, text):
    hermes.write({path: text})
    hermes.ok("recall", "event", "c1", "--ended", "--transcript", "talk.txt")
    assert hermes.json("recall", "due")["questions"][0]["evidence"]["transcript"] == ["user: It will not start."]


def test_the_settings_are_read(hermes, talk):
    table = '[recall]\nidle_minutes = 5\ninclude_cron = true\nmax_conversations = 2\nrequest_phrases = ["merk dir"]\n'
    hermes.append(".memgit/config.toml", table)
    assert recall(hermes, -1).event("c1", transcript=talk, prompt="Merk dir das").requested
    for name in ("c2", "c3"):
        recall(hermes).event(name, transcript=talk, cron=True)
    assert [q.evidence["conversation"] for q in recall(hermes, 5).due().questions] == ["c1", "c2"]


def test_a_request_does_not_wait_behind_a_backlog(hermes, talk):
    hermes.append(".memgit/config.toml", "[recall]\nmax_conversations = 1\n")
    recall(hermes, -1).event("old", transcript=talk, ended=True)
    recall(hermes).event("new", transcript=talk, prompt="Remember this")
    assert [question.evidence["conversation"] for question in recall(hermes).due().questions] == ["new"]


def test_a_name_that_cannot_be_committed_leaves_the_conversation_queued(hermes, talk):
    recall(hermes).event("c1", transcript=talk, ended=True, prompt="Remember this about id_rsa")
    assert states(hermes, 0, Writer(name="id_rsa-Rotate")) == ["queued"]


@pytest.mark.parametrize(
    ("summary", "kept"),
    [
        ("7. The plug is a BP-47.", "The plug is a BP-47."),
        ("It starts. Buy a plug, e.g. a ZX-900.", "It starts."),
        ('He said "it starts." It cost 900.', 'He said "it starts."'),
    ],
)
def test_an_invented_sentence_goes_whole_and_takes_nothing_from_another(hermes, summary, kept):
    recall(hermes).event("c1", prompt="Remember this: the plug is a BP-47")
    assert states(hermes, 0, Writer(summary=summary)) == ["saved"]
    assert f"## Summary\n\n{kept}\n" in hermes.read(NOTE)
