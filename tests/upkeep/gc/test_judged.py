"""What a judge may and may not do in a gc."""

import json

import pytest

from tests.upkeep.gc.support import HOT, LOG, QUEUE, USER, ago, codes, dated, fill, held
from tests.upkeep.test_flush_judged import Rounds

TREES = "oak elm ash fir yew pine lime plum pear fig palm teak".split()


@pytest.fixture
def answers(tmp_path):
    """Return the options that answer a store's open questions. `decide` gives a choice, or a choice and a text."""

    def write(box, decide):
        asked, given = tmp_path / "questions.json", tmp_path / "answers.json"
        box.ok("gc", "--questions", asked)
        replies = []
        for question in json.loads(asked.read_text())["questions"]:
            verdict = decide(question) if callable(decide) else decide
            choice, *texts = [verdict] if isinstance(verdict, str) else verdict
            items = [{"text": text, "section": "", "source": "", "replaces": ""} for text in texts]
            replies.append({"id": question["id"], "choice": choice, "items": items})
        assert replies
        given.write_text(json.dumps({"answers": replies}))
        return "--answers", given

    return write


def test_a_review_removes_what_the_judge_finds_stale_and_names_it(hermes, answers):
    done, alive = dated(20, "task", "Renew the shop domain"), dated(20, "task", "Paint the shed")
    fill(hermes, done, alive)
    hermes.write({f"episodes/{ago(2)}.md": "- Renewed the shop domain for two years\n"})
    options = answers(hermes, lambda question: "remove" if question["evidence"]["mentions"] else "keep")
    assert 'prune "Renew the shop domain" (reviewed, and out of date)' in hermes.ok("gc", *options).out
    assert held(hermes) == [alive]
    assert done in hermes.read(LOG)
    assert hermes.trailers("Memory-Judge", "HEAD~2") == ["answers"]


def test_a_person_is_shown_with_the_lines_that_name_them(hermes):
    fill(hermes, dated(100, "rel:Ana", "Runs the choir"), path=USER)
    hermes.write({f"episodes/{ago(2)}.md": "- Lunch with Ana\n- Bought a banana\n"})
    (question,) = hermes.json("gc")["questions"]
    assert question["evidence"]["mentions"] == [f"{ago(2)}.md: - Lunch with Ana"]


def test_a_kept_entry_rests_for_one_period_and_answers_outlive_midnight(hermes, answers):
    fill(hermes, dated(20, "task", "Paint the shed"))
    options = answers(hermes, "keep")
    hermes.today = str(ago(-1))
    hermes.ok("gc", *options)
    for days, questions in ((2, 0), (14, 0), (15, 1)):
        hermes.today = str(ago(-days))
        assert len(hermes.json("gc")["questions"]) == questions


@pytest.mark.parametrize("scratch", [0, 13])
def test_a_judge_who_removes_everything_is_refused_even_beside_hard_drops(hermes, answers, scratch):
    fill(hermes, *(dated(70, "fact", tree) for tree in TREES), *(dated(9, "tmp", f"n{n}") for n in range(scratch)))
    hermes.write({"sessions/20200101_000000_ab.jsonl": "{}"})
    assert "12 of 12 entries were lost" in hermes.refused("gc", *answers(hermes, "remove"))


def test_a_judge_cannot_gut_a_full_file_by_evicting(hermes, answers):
    fill(hermes, *(f"{tree} " * 20 + "tree" for tree in TREES), limit=300)
    assert "by the judge's answers" in hermes.refused("gc", *answers(hermes, "evict"))


def test_a_judge_evicts_undated_entries_only_down_to_the_target(hermes, answers):
    entries = [tree * size for tree, size in (("oak", 30), ("elm", 50), ("ash", 40))]
    fill(hermes, *entries, limit=400)
    hermes.ok("gc", *answers(hermes, "evict"))
    assert held(hermes) == [entries[0], entries[2]]
    assert entries[1] in hermes.read(LOG)


def test_entries_kept_in_a_full_file_are_not_asked_about_again(hermes, answers):
    fill(hermes, "oak" * 50, "elm" * 50, limit=400)
    hermes.ok("gc", *answers(hermes, "keep"))
    hermes.today = str(ago(-1))
    assert hermes.json("gc")["questions"] == []


def test_no_question_is_left_about_an_entry_that_was_evicted(hermes):
    fill(hermes, dated(40, "env", "Kernel", 2000))
    result = hermes.json("gc")
    assert (result["removed"], result["questions"]) == (1, [])


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("first", [dated(9, "fact", "The relay is slow")]),
        ("second", [dated(9, "env", "Relay is slow")]),
        (("merge", "[tmp] Slow relay"), [dated(9, "fact", "Slow relay")]),
        (("merge", "Relay 7 is slow"), [dated(1, "env", "Relay is slow"), dated(9, "fact", "The relay is slow")]),
    ],
)
def test_a_judged_merge_keeps_the_earliest_date_and_invents_nothing(hermes, answers, verdict, expected):
    fill(hermes, dated(1, "env", "Relay is slow"), dated(9, "fact", "The relay is slow"))
    hermes.ok("gc", *answers(hermes, verdict))
    assert held(hermes) == expected


def test_a_repeat_across_the_two_files_is_a_question_that_is_asked_once(hermes, answers):
    fill(hermes, "Prefers short answers")
    hermes.ok("gc", *answers(hermes, "keep"))
    assert hermes.json("gc")["questions"] == []
    assert held(hermes) == held(hermes, USER)


def test_a_rule_survives_a_merge_whatever_the_answer(hermes, answers):
    entries = [dated(9, "fact", "Never push to main"), dated(1, "rule", "Never push to main")]
    fill(hermes, *entries)
    assert "answer-rejected" in codes(hermes.json("gc", *answers(hermes, "first")))
    assert held(hermes) == entries
    hermes.ok("gc", *answers(hermes, "second"))
    assert held(hermes) == entries[1:]


def test_a_preference_moves_or_shrinks_and_is_never_evicted(hermes, answers):
    scoped = dated(5, "pref", "When working on the heron service, the user would like every handler to be typed")
    general = dated(5, "pref", "The user has said that they like their answers to be short and plain")
    fill(hermes, scoped, general, limit=200)
    for verdict in ("evict", ("move", "egret")):
        assert "answer-rejected" in codes(hermes.json("gc", *answers(hermes, verdict)))
        assert held(hermes) == [scoped, general]
    hermes.ok("gc", *answers(hermes, lambda q: ("move", "Heron") if "heron" in q["evidence"]["text"] else "keep"))
    assert held(hermes) == [general]
    assert scoped in hermes.read("memories/heron.md")
    fill(hermes, general.replace("plain", "clear"), limit=100)
    hermes.ok("gc", *answers(hermes, ("shorten", "Likes short, clear answers")))
    assert held(hermes) == [dated(5, "pref", "Likes short, clear answers")]


RULE = dated(400, "rule", "It is very important that you never deploy to `prod` on port 8443 unless the build is green")


def test_a_rule_is_shortened_only_while_the_floor_keeps_the_file_at_its_limit(hermes, answers):
    fill(hermes, RULE, limit=len(RULE) + 1)
    assert hermes.json("gc")["questions"] == []
    fill(hermes, RULE, limit=len(RULE))
    short = "Never deploy to `prod` on port 8443 unless the build is green"
    hermes.ok("gc", *answers(hermes, ("shorten", f"[2026-01-01][tmp] {short}")))
    assert held(hermes) == [dated(400, "rule", short)]


@pytest.mark.parametrize(
    "text",
    [
        "Deploy to `prod` on port 8443 unless the build is green",
        "Never deploy to `prod` on port 8443",
        "Never deploy to `prod` unless the build is green",
        "Never deploy to `prod` on port 9443 unless the build is green",
        "Never feed `prod` 8443 cats, dogs, owls or hens unless hungry",
        "Never deploy to `prod` on port 8443\n§\nunless the build is green",
        "",
    ],
)
def test_a_shortening_that_changes_a_rule_is_rejected(hermes, answers, text):
    fill(hermes, RULE, limit=len(RULE))
    ran = hermes.run("--json", "gc", *answers(hermes, ("shorten", text)))
    assert (ran.status, ran.json["over_limit"], held(hermes)) == (1, [HOT], [RULE])
    assert "answer-rejected" in codes(ran.json)


@pytest.mark.parametrize(("older", "newer"), [("tmp", "fact"), ("env", "pref")])
def test_a_merge_makes_nothing_expire_and_no_preference_evictable(hermes, answers, older, newer):
    fill(hermes, dated(5, older, "Replies go out in French"), dated(1, newer, "Replies go out in French"))
    hermes.ok("gc", *answers(hermes, "first"))
    assert held(hermes) == [dated(5, newer, "Replies go out in French")]


STORED = dated(9, "pref", "The user wants the weekly report as a PDF")
QUEUED = "memory\t[pref] The user wants the weekly report as a PDF on Mondays\n"


@pytest.mark.parametrize(
    ("verdict", "left", "text"),
    [
        ("keep", QUEUED, STORED),
        ("covered", "", STORED),
        (
            ("merge", "Wants the weekly PDF report on Mondays"),
            "",
            dated(9, "pref", "Wants the weekly PDF report on Mondays"),
        ),
        (("merge", "Wants 2 weekly PDF reports"), QUEUED, STORED),
    ],
)
def test_a_queue_line_that_does_not_fit_is_folded_into_a_similar_entry(hermes, answers, verdict, left, text):
    fill(hermes, STORED, limit=100)
    hermes.write({QUEUE: QUEUED})
    hermes.ok("gc", *answers(hermes, verdict))
    assert (hermes.read(QUEUE), held(hermes)) == (left, [text])
    assert left or "as a PDF on Mondays" in hermes.read(LOG)
    assert len(hermes.json("gc")["questions"]) == (verdict[-1] == "Wants 2 weekly PDF reports")


def test_a_queued_repeat_needs_no_room_and_a_contradiction_waits(hermes):
    fill(hermes, dated(9, "fact", "Staging uses port 8443"), limit=70)
    hermes.write({QUEUE: "memory\tstaging uses port 8443.\nmemory\tStaging uses port 9000\n"})
    assert hermes.json("gc")["questions"] == []
    assert hermes.read(QUEUE) == "memory\tStaging uses port 9000\n"


def test_a_removal_does_not_expire_the_review_of_a_neighbour(hermes, tmp_path):
    fill(hermes, dated(20, "task", "Paint the shed door"), dated(20, "task", "Fix the roof of the shed, then paint"))
    hermes.write({f"episodes/{ago(91)}.md": "- Began to paint the shed\n"})
    rounds = Rounds(hermes, tmp_path, "gc")
    for question in [question for question in rounds.open if question["kind"] == "review"]:
        assert rounds.give([question], ["review", "", "remove"]) == []
    assert (held(hermes), rounds.open) == ([], [])


def test_an_answer_that_another_makes_needless_is_not_stale(hermes, tmp_path):
    fill(hermes, dated(20, "task", "Paint", 150), dated(1, "task", "Sweep", 150), limit=400)
    rounds = Rounds(hermes, tmp_path, "gc")
    assert rounds.give(rounds.open, ["review", "", "remove"]) == []


def test_no_line_of_a_private_key_is_shown_as_a_mention(hermes):
    fill(hermes, dated(100, "rel:Ana", "Runs the choir"))
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC+Ana+KcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    kind = "PRIVATE" + " KEY"
    hermes.write({f"episodes/{ago(2)}.md": f"-----BEGIN {kind}-----\n{body}\n{body}\n-----END {kind}-----\n"})
    assert body not in hermes.ok("--json", "gc").out


def test_check_accepts_every_commit_of_a_gc(hermes, answers):
    entries = [RULE, dated(9, "meta", "Episode tags (canonical): mail"), dated(5, "pref:heron", "Typed handlers")]
    entries += [dated(9, "tmp", tree) for tree in TREES] + [dated(40, "env", "Kernel", 90), dated(20, "task", "Paint")]
    fill(hermes, *entries, dated(2, "fact", "Tea is hot"), dated(1, "fact", "Tea is hot"), limit=170)
    hermes.write({f"episodes/{ago(days)}.md": "tags: cron\n" for days in (1, 2, *range(91, 101))})
    hermes.write({QUEUE: "user\tLives in Porto\n"})
    hermes.ok("commit")
    start = hermes.head
    short = ("shorten", "Never deploy to `prod` on port 8443 unless the build is green")
    verdicts = {"review": "remove", "shorten-rule": short}
    options = answers(hermes, lambda q: "keep" if "tags" in q["evidence"]["text"] else verdicts.get(q["kind"], "keep"))
    hermes.run("gc", *options)
    assert {"prune", "add", "merge", "evict", "move", "edit"} <= set(hermes.ops())
    assert [
        f for f in hermes.run("--json", "check", "--range", f"{start}..HEAD").json["findings"] if f["level"] == "error"
    ] == []
