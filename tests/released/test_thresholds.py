"""Each documented threshold at its default value: just below it, at it, and just above it."""

import json

import pytest

from tests.released.stores import HOT, QUEUE, ago, dated, end_conversation, fill, skill
from tests.support import MEMORY

SETTINGS = ".memgit/config.toml"


def levels(store, code):
    return [finding["level"] for finding in store.run("--json", "check").json["findings"] if finding["code"] == code]


def bullets(count):
    return "".join(f"- Valve {n} is shut\n" for n in range(count))


def padded(text, size):
    """Return a file of exactly `size` characters, whose lines are short."""
    lines = [f"- Note {n} ".ljust(199, "x") + "\n" for n in range((size - len(text) - 10) // 200)]
    return (text + "".join(lines) + "- Last ").ljust(size - 1, "x") + "\n"


def held(hermes):
    return hermes.read(HOT).split("\n§\n")


# The gate and the budgets

MASS_LOSS = [(7, 7, False), (8, 8, True), (8, 15, True), (8, 16, False), (9, 17, True), (9, 18, False)]


@pytest.mark.parametrize(("lost", "total", "is_mass_loss"), MASS_LOSS)
def test_a_mass_loss_is_at_least_8_entries_and_more_than_half(aeon, lost, total, is_mass_loss):
    # Taking out the heading too makes 8 lost lines of 7 lost entries.
    aeon.commit({MEMORY: "# Valves\n" + bullets(total)})
    aeon.write({MEMORY: bullets(total - lost)})
    assert levels(aeon, "mass-loss") == (["error"] if is_mass_loss else [])


def test_exactly_8_lost_lines_can_be_a_mass_loss(aeon):
    aeon.commit({MEMORY: bullets(9)})
    aeon.write({MEMORY: bullets(1)})
    assert levels(aeon, "mass-loss") == ["error"]


@pytest.mark.parametrize(("lost", "total", "is_mass_loss"), MASS_LOSS)
def test_a_mass_loss_is_at_least_8_files_and_more_than_half(aeon, lost, total, is_mass_loss):
    topics = {f"memory/topics/valve-{n}.md": f"- Valve {n} is shut\n" for n in range(total)}
    aeon.commit(topics)
    aeon.write(dict.fromkeys(list(topics)[:lost]))
    assert levels(aeon, "mass-loss") == (["error"] if is_mass_loss else [])


@pytest.mark.parametrize(("key", "default"), [("mass_loss_percent", 50), ("mass_loss_minimum", 8)])
def test_only_a_higher_threshold_of_mass_loss_relaxes_the_check(aeon, key, default):
    aeon.commit({SETTINGS: "format = 1\n"})
    for value, expected in [(default - 1, []), (default, []), (default + 1, ["warning"])]:
        aeon.write({SETTINGS: f"format = 1\n[gate]\n{key} = {value}\n"})
        assert levels(aeon, "check-relaxed") == expected


@pytest.mark.parametrize(
    ("layout", "path", "limit", "make", "level"),
    [
        ("aeon", MEMORY, 8192, lambda size: padded("", size), "warning"),
        ("aeon", MEMORY, 300, lambda size: "- ".ljust(size, "x") + "\n", "warning"),
        ("claude-code", "MEMORY.md", 200, bullets, "warning"),
        ("claude-code", "MEMORY.md", 25_000, lambda size: padded("", size), "warning"),
        ("openclaw", "MEMORY.md", 20_000, lambda size: padded("- Café\n", size), "warning"),
        ("hermes", HOT, 2200, lambda size: "é" * size, "error"),
        ("hermes", "memories/USER.md", 1375, lambda size: "é" * size, "error"),
    ],
)
def test_a_file_may_fill_its_budget(box, layout, path, limit, make, level):
    box.git("init", "-q")
    box.commit({SETTINGS: f'layout = "{layout}"\n', "config.yaml": "model: local\n", path: ""})
    for size, expected in [(limit - 1, []), (limit, []), (limit + 1, [level])]:
        box.write({path: make(size)})
        assert levels(box, "over-budget") == expected


def test_a_file_past_a_hard_limit_may_change_but_not_grow(hermes):
    hermes.commit({HOT: "a" * 2300})
    for size, is_refused in [(2299, False), (2300, False), (2301, True)]:
        hermes.write({HOT: "b" * size})
        assert ("error" in levels(hermes, "over-budget")) == is_refused


def test_the_entry_on_the_last_loaded_line_is_loaded(box):
    box.write({SETTINGS: 'layout = "claude-code"\n', "MEMORY.md": bullets(201)})
    (lines,) = [budget for budget in box.json("status")["budgets"] if budget["unit"] == "lines"]
    assert lines["not_loaded"] == [box.json("list")["entries"][200]["id"]]


# Flush


@pytest.mark.parametrize(("logs", "is_rotated"), [(44, False), (45, False), (46, True)])
def test_rotation_starts_above_45_logs(aeon, logs, is_rotated):
    aeon.commit({f"memory/logs/{ago(days)}.md": "- Ran\n" for days in range(logs)})
    assert bool(aeon.json("rotate", "--dry-run")["changes"]) == is_rotated


def test_rotation_leaves_a_month_with_a_log_from_the_last_14_days(aeon):
    aeon.commit({SETTINGS: "[flush]\nmax_daily_logs = 0\n", "memory/logs/2025-12-31.md": "- Ran\n"})
    for aeon.today, is_rotated in [("2026-01-13", False), ("2026-01-14", False), ("2026-01-15", True)]:
        assert bool(aeon.json("rotate", "--dry-run")["changes"]) == is_rotated


@pytest.mark.parametrize(
    ("last_flush", "first_read", "is_clamped"), [(None, 3, False), (13, 13, False), (14, 14, False), (15, 14, True)]
)
def test_the_window_opens_at_3_days_and_is_clamped_at_14(aeon, last_flush, first_read, is_clamped):
    aeon.write({MEMORY: f"*Last consolidated: {ago(last_flush)}*\n" if last_flush else "# Memory\n"})
    aeon.commit({f"memory/logs/{ago(days)}.md": "- Ran\n" for days in (first_read + 1, first_read, 0, -1)})
    window = aeon.json("window", "--dry-run")["window"]
    assert window["logs"] == [f"memory/logs/{ago(days)}.md" for days in (first_read, 0)]
    assert (window["clamped"], window["skipped"]) == (is_clamped, [str(ago(15))] if is_clamped else [])


def test_a_store_is_idle_for_less_than_7_days_after_a_flush(aeon):
    aeon.ok("stamp")
    for days, is_idle in [(-1, False), (0, True), (6, True), (7, False), (8, False)]:
        aeon.today = str(ago(-days))
        assert aeon.run("--json", "idle").json["idle"] == is_idle


@pytest.mark.parametrize(("entries", "moved"), [(14, 0), (15, 0), (16, 1)])
def test_a_section_overflows_above_15_entries(aeon, entries, moved):
    aeon.commit({MEMORY: "## Valves\n" + bullets(entries)})
    aeon.ok("flush", "--only", "overflow")
    assert aeon.read().count(" is shut") == entries - moved


@pytest.mark.parametrize(("length", "is_whole"), [(299, True), (300, True), (301, False)])
def test_a_flush_shortens_a_line_of_more_than_300_characters(aeon, length, is_whole):
    line = ("- The boiler: an old one. " + "Check the valve. " * 20)[: length - 1] + "!"
    aeon.commit({MEMORY: f"## Boiler\n{line}\n"})
    aeon.ok("flush", "--only", "budget")
    assert (line in aeon.read()) == is_whole


# gc


def test_tmp_is_dropped_when_older_than_7_days(hermes):
    entries = [dated(6, "tmp", "Oak"), dated(7, "tmp", "Elm"), dated(8, "tmp", "Ash")]
    fill(hermes, *entries)
    hermes.ok("gc")
    assert held(hermes) == entries[:2]


@pytest.mark.parametrize(
    ("category", "days"), [("task", 14), ("proj", 21), ("env", 30), ("fact", 60), ("pref", 60), ("rel", 90)]
)
def test_a_review_is_due_at_the_age_of_the_category(hermes, category, days):
    entries = [dated(days - 1, category, "Oak"), dated(days, category, "Elm"), dated(days + 1, category, "Ash")]
    fill(hermes, *entries)
    questions = hermes.json("gc", "--dry-run")["questions"]
    assert [question["evidence"]["text"] for question in questions if question["kind"] == "review"] == entries[1:]


@pytest.mark.parametrize(("category", "days"), [("env", 21), ("proj", 14), ("fact", 45)])
def test_an_entry_is_evicted_first_when_older_than_its_rung(hermes, category, days):
    """Either entry makes enough room. The longer one is new, and goes only if the other is not old enough."""
    new = dated(0, "env", "Elm ".ljust(70, "e"))
    for age, is_evicted in [(days - 1, False), (days, False), (days + 1, True)]:
        old = dated(age, category, "Oak ".ljust(50, "o"))
        fill(hermes, old, new, limit=200)
        hermes.ok("gc")
        assert held(hermes) == [new if is_evicted else old]


@pytest.mark.parametrize(("size", "removed"), [(699, 0), (700, 0), (701, 1)])
def test_the_target_is_70_percent_of_the_limit(hermes, size, removed):
    fill(hermes, dated(0, "env", "Oak ").ljust(size, "o"), limit=1000)
    assert hermes.json("gc")["removed"] == removed


@pytest.mark.parametrize(("size", "removed"), [(699, 1), (700, 1), (701, 2)])
def test_eviction_stops_at_the_target(hermes, size, removed):
    fill(hermes, dated(30, "env", "Elm"), dated(0, "env", "Oak ").ljust(size, "o"), limit=1000)
    assert hermes.json("gc")["removed"] == removed


@pytest.mark.parametrize(("size", "is_at_limit"), [(999, False), (1000, True), (1001, True)])
def test_at_its_limit_a_file_loses_a_young_fact_or_gc_fails(hermes, size, is_at_limit):
    fill(hermes, dated(0, "fact", "Oak ").ljust(size, "o"), limit=1000)
    assert hermes.json("gc")["removed"] == is_at_limit
    fill(hermes, dated(0, "rule", "Elm ").ljust(size, "e"), limit=1000)
    assert hermes.run("gc").status == is_at_limit


@pytest.mark.parametrize(("rule_size", "removed"), [(999, 1), (1000, 0)])
def test_a_young_fact_is_evicted_only_if_that_gets_under_the_limit(hermes, rule_size, removed):
    fill(hermes, dated(0, "rule", "Elm ").ljust(rule_size, "e"), dated(0, "fact", "Oak"), limit=1000)
    assert hermes.run("--json", "gc").json["removed"] == removed


@pytest.mark.parametrize(("size", "drained"), [(99, 1), (100, 0), (101, 0)])
def test_the_queue_drains_only_what_stays_under_the_limit(hermes, size, drained):
    fill(hermes, limit=100)
    hermes.write({QUEUE: f"memory\t{dated(0, 'pref', 'Oak ').ljust(size, 'o')}\n"})
    assert hermes.json("gc")["drained"] == drained


def test_an_entry_kept_in_a_full_file_is_asked_about_again_at_30_days(hermes, tmp_path):
    fill(hermes, "Oak ".ljust(90, "o"), limit=100)
    (question,) = hermes.json("gc")["questions"]
    answers = tmp_path / "answers.json"
    answers.write_text(json.dumps({"answers": [{"id": question["id"], "choice": "keep", "items": []}]}))
    hermes.ok("gc", "--answers", answers)
    for days, asked in [(29, 0), (30, 1), (31, 1)]:
        hermes.today = str(ago(-days))
        assert len(hermes.json("gc")["questions"]) == asked


def test_episodes_are_kept_for_90_days_and_transcripts_for_180(hermes):
    episodes = [f"episodes/{ago(days)}.md" for days in (89, 90, 91)]
    transcripts = [f"sessions/{ago(days):%Y%m%d}_000000_ab.jsonl" for days in (179, 180, 181)]
    hermes.write(dict.fromkeys(episodes, "- Ran\n") | dict.fromkeys(transcripts, "{}"))
    hermes.ok("gc")
    assert [path for path in episodes + transcripts if not (hermes.root / path).exists()] == [
        episodes[2],
        transcripts[2],
    ]


def test_a_tag_is_listed_at_3_uses(hermes):
    fill(hermes, dated(0, "meta", "Episode tags (canonical): mail"))
    tags = ["boiler, cron, roof", "boiler, cron, roof", "boiler, cron", "boiler"]
    hermes.write({f"episodes/{ago(days)}.md": f"tags: {line}\n" for days, line in enumerate(tags)})
    hermes.ok("gc")
    assert hermes.read(HOT).endswith(": mail, boiler, cron")


@pytest.mark.parametrize(
    ("length", "unused_days", "tags"), [(250, 31, "mail, cron"), (251, 31, "cron"), (251, 30, "mail")]
)
def test_past_250_characters_the_tag_line_drops_a_tag_unused_for_over_30_days(hermes, length, unused_days, tags):
    opening = dated(0, "meta", "Episode tags (canonical): ")
    filler = "x" * 30
    fillers = [f"{letter}{filler}" for letter in "abcde"]
    fillers.append("f" * (length - len(opening + ", ".join([*fillers, "", "mail", "cron"]))))
    fill(hermes, opening + ", ".join([*fillers, "mail"]))
    hermes.write({f"episodes/{ago(days)}.md": f"tags: cron, {', '.join(fillers)}\n" for days in range(3)})
    hermes.write({f"episodes/{ago(unused_days)}.md": "tags: mail\n"})
    hermes.ok("gc")
    assert hermes.read(HOT).endswith(f"f, {tags}")


# Skills and recall


def test_a_skill_is_stale_at_30_days_and_archived_at_90(hermes):
    hermes.write(skill("deploy"))
    hermes.ok("skills", "sweep")
    for days, states in [(29, []), (30, ["stale"]), (89, ["stale"]), (90, ["archived"])]:
        hermes.today = str(ago(-days))
        assert [change["state"] for change in hermes.json("skills", "sweep", "--dry-run")["transitions"]] == states


@pytest.mark.parametrize(("days", "suggested"), [(29, 1), (30, 1), (31, 0)])
def test_an_archived_skill_is_suggested_by_a_log_of_the_last_30_days(hermes, days, suggested):
    hermes.write(skill("deploy") | {f"episodes/{ago(days)}.md": "- Had to deploy by hand\n"})
    hermes.ok("skills", "archive", "deploy")
    assert len(hermes.json("skills", "sweep")["suggestions"]) == suggested


def test_a_claim_expires_at_14_days(hermes):
    hermes.commit(skill("browse", "The browser tool does not work."))
    for days, is_expired in [(13, False), (14, True), (15, True)]:
        hermes.today = str(ago(-days))
        assert [claim["expired"] for claim in hermes.json("skills", "claims")["claims"]] == [is_expired]


def test_one_run_takes_on_20_conversations(hermes):
    for number in range(21):
        end_conversation(hermes, f"c{number}")
    result = hermes.json("recall", "due")
    assert (len(result["conversations"]), len(result["questions"])) == (21, 20)
