"""The nine steps of gc and its safety rails, with no judge."""

import calendar
import os
from datetime import date, datetime, timedelta

import pytest

from tests.support import TODAY, TOKEN

HOT, USER = "memories/MEMORY.md", "memories/USER.md"
QUEUE, LOG = "episodes/.pending.md", "episodes/.gc.log"


def ago(days):
    return date.fromisoformat(TODAY) - timedelta(days)


def dated(days, category, text, size=0):
    """An entry of that age, padded to `size` characters with a word of its own."""
    entry = f"[{ago(days)}][{category}] {text}"
    return f"{entry} {text.lower().replace(' ', '') * size}"[:size] if size else entry


def fill(box, *entries, path=HOT, limit=None):
    box.write({path: "\n§\n".join(entries)})
    if limit:
        box.write({"config.yaml": f"memory:\n  memory_char_limit: {limit}\n"})


def held(box, path=HOT):
    return box.read(path).split("\n§\n") if box.read(path) else []


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def touch(box, path, days):
    when = datetime.fromisoformat(f"{ago(days)}T12:00").timestamp()
    os.utime(box.root / path, (when, when))


def test_entries_that_cannot_be_aged_are_reported_and_kept(hermes):
    entries = [
        "[tmp] No date here",
        "[2025-13-45][tmp] An impossible day",
        dated(400, "whim", "An unknown category"),
        dated(400, "tmp", "Lost a separator") + "\n" + dated(400, "rule", "Never force-push"),
        dated(-30, "tmp", "From the future"),
        dated(400, "tmp", "A damaged separator\n§ \nand the entry after it"),
    ]
    fill(hermes, *entries)
    result = hermes.json("gc")
    assert held(hermes) == entries
    assert [f["line"] for f in result["findings"] if f["code"] == "unparseable" and f["path"] == HOT] == [
        1,
        3,
        5,
        7,
        12,
    ]


@pytest.mark.parametrize("path", [HOT, USER])
def test_tmp_goes_after_seven_days(hermes, path):
    young = dated(7, "tmp", "The tunnel is open")
    fill(hermes, dated(8, "tmp", "The lift is broken"), young, path=path)
    assert "routine pass: 1 entry removed, 0 drained, 0 files pruned" in hermes.ok("gc").out
    assert held(hermes, path) == [young]
    assert hermes.is_clean


def test_an_expired_entry_does_not_take_its_renewed_twin_along(hermes):
    young = dated(1, "tmp", "The lift is broken")
    fill(hermes, dated(9, "tmp", "Rain"), dated(9, "tmp", "The lift is broken"), young)
    hermes.ok("gc")
    assert held(hermes) == [young]


def test_hard_drops_are_no_mass_loss(hermes):
    fill(hermes, *(dated(30, "tmp", f"Scratch note {n}") for n in range(12)))
    assert hermes.json("gc")["removed"] == 12
    assert held(hermes) == []


def test_a_project_goes_only_if_its_path_is_known_to_be_gone(hermes, home):
    (home / "alive").mkdir()
    (home / "link").symlink_to(home / "unplugged")
    safe = ["~/alive", home / "alive", "~/alive frontend", "~/link", "shop", "acme/shop", "./here", "~/work/*"]
    safe += ["/Volumes/No Such Disk/site", "C:\\site", "~other/site"]
    kept = [dated(1, f"proj:{name}", "Uses make") for name in safe]
    fill(hermes, dated(1, "proj:~/gone", "Uses tox"), dated(1, f"proj:{home}/gone/too", "Uses nox"), *kept)
    hermes.ok("gc")
    assert held(hermes) == kept


def test_no_path_is_missing_in_a_clone_or_on_another_machine(hermes, tmp_path, monkeypatch):
    entry = dated(1, "proj:~/gone", "Uses tox")
    fill(hermes, entry)
    hermes.ok("commit")
    clone = hermes.clone(tmp_path / "clone")
    clone.ok("gc")
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    hermes.ok("gc")
    assert held(clone) == held(hermes) == [entry]


def test_each_category_comes_up_for_review_at_its_age_and_is_kept(hermes):
    ages = {"fact": 60, "pref": 60, "env": 30, "proj:shop": 21, "rel:Ana": 90, "task": 14}
    words = iter("oak elm ash fir yew pine lime plum pear fig palm teak".split())
    due = [dated(days, category, next(words)) for category, days in ages.items()]
    rest = [dated(days - 1, category, next(words)) for category, days in ages.items()]
    rest += [dated(900, "rule", "Never force-push"), dated(900, "meta", "Entries carry dates")]
    fill(hermes, *due, *rest)
    assert [question["evidence"]["text"] for question in hermes.json("gc")["questions"]] == due
    assert held(hermes) == due + rest
    assert hermes.run("gc", "--strict").status == 3


def test_the_queue_drains_into_each_target(hermes):
    hermes.write({QUEUE: "memory\tThe printer is on floor two\n\nuser\tLives in Porto\rshop.md\tUses Postgres\n"})
    result = hermes.json("gc")
    assert (result["drained"], hermes.read(QUEUE)) == (3, "")
    assert (held(hermes)[-1], held(hermes, USER)[-1]) == ("The printer is on floor two", "Lives in Porto")
    assert hermes.read("memories/shop.md") == "- Uses Postgres\n"
    assert result["changes"][0]["paths"] == [HOT, QUEUE]


def test_only_drained_lines_leave_the_queue(hermes):
    stuck = ["no tab", "nowhere\tText", "memory\t", "memory\t§\0", f"user\t{'long ' * 300}", "../out.md\tText"]
    stuck += ["skills/a/SKILL.md\tText", "memory\tText [source: logs/2020-01-01#none]", f"memory\tKey {TOKEN}"]
    lines = [*stuck[:3], "memory\tBackups run at night", "memory\tTea is at four", *stuck[3:]]
    hermes.commit({QUEUE: "".join(f"{line}\r\n" for line in lines)})
    ran = hermes.ok("--json", "gc")
    assert hermes.read(QUEUE) == "".join(f"{line}\r\n" for line in stuck)
    assert held(hermes) == ["The build server is called anvil", "Backups run at night", "Tea is at four"]
    assert [f["line"] for f in ran.json["findings"] if f["code"] == "not-drained"] == [*range(1, 10)]
    assert TOKEN not in ran.out


def test_a_retracted_claim_does_not_return_through_the_queue(hermes):
    hermes.ok("forget", "Backups", "--retract")
    line = f"memory\t{dated(1, 'fact', 'The backups run at night')}\n"
    hermes.write({QUEUE: line})
    assert "retracted" in hermes.ok("gc").err
    assert hermes.read(QUEUE) == line


def test_duplicates_merge_under_the_earliest_date(hermes):
    fill(
        hermes,
        dated(2, "fact", "The backups run at night."),
        "Tea is at four",
        dated(9, "fact", "Backups run at night"),
    )
    ids = [entry["id"] for entry in hermes.json("list")["entries"]]
    change = hermes.json("gc")["changes"][0]
    assert held(hermes) == ["Tea is at four", dated(9, "fact", "Backups run at night")]
    assert (change["entries"], hermes.trailers("Memory-Replaces", change["commit"])) == ([ids[2]], [ids[0]])


@pytest.mark.parametrize(
    ("first", "second", "questions"),
    [
        (("env", "Staging uses port 8443"), ("env", "Staging uses port 9443"), 0),
        (("proj:shop", "The tests need Docker"), ("proj:blog", "The tests need Docker"), 0),
        (("rule", "Never push to main"), ("rule", "Never push to main."), 0),
        (("tmp", "The mail relay is down"), ("fact", "The mail relay is down"), 1),
        (("fact", "Deploys need a green build"), ("fact", "Deploys need a green build, and two approvals"), 1),
    ],
)
def test_look_alikes_never_merge_unasked(hermes, first, second, questions):
    entries = [dated(3, *first), dated(1, *second)]
    fill(hermes, *entries)
    assert len(hermes.json("gc")["questions"]) == questions
    assert held(hermes) == entries


def test_a_flood_of_duplicates_merges_over_several_runs(hermes):
    fill(hermes, *(f"Backups run at night{'.' * n}" for n in range(12)))
    assert [hermes.json("gc")["consolidated"] for _ in range(3)] == [7, 4, 0]


def episodes(*tag_lines, age=1):
    return {f"episodes/{ago(age + n)}.md": f"## Work\ntags: {tags}\n" for n, tags in enumerate(tag_lines)}


def test_a_tag_becomes_canonical_at_three_uses_in_any_spelling(hermes):
    line = dated(200, "meta", "Episode tags (canonical): cron, plan")
    fill(hermes, f"{line}. Reuse them.")
    files = episodes("debug, crons, rare, plane", "[Debugging, crons, plane]", "#debug #crons #rare", "\n  - plane")
    hermes.write(files)
    ran = hermes.ok("gc")
    assert held(hermes) == [f"{line}, plane, debug. Reuse them."]
    assert "debug also stands for debugging" in ran.err
    assert all(hermes.read(path) == text for path, text in files.items())
    assert hermes.json("gc")["changes"] == []


def test_a_full_tag_line_drops_only_what_is_unused(hermes):
    names = [letter * 13 for letter in "abcdefghijklm"]
    fill(hermes, dated(200, "meta", f"Episode tags (canonical): {', '.join(names)}"))
    hermes.write(
        episodes(names[0], age=31) | episodes(", ".join(names[1:]), *["kitchen-garden, woodwork-and-turning"] * 3)
    )
    assert hermes.json("gc")["themes_added"] == ["kitchen-garden"]
    assert held(hermes) == [dated(200, "meta", f"Episode tags (canonical): {', '.join(names[1:])}, kitchen-garden")]
    assert len(hermes.read(HOT)) <= 250
    assert hermes.json("gc")["changes"] == []


def test_new_tags_wait_while_the_file_is_full(hermes):
    line = dated(1, "meta", "Episode tags (canonical): cron")
    fill(hermes, line, limit=len(line) + 3)
    hermes.write(episodes("debug", "debug", "debug"))
    assert "tags-not-added" in codes(hermes.json("gc"))
    assert held(hermes) == [line]


def test_tags_without_a_canonical_line_are_only_reported(hermes):
    hermes.write(episodes("cron", "cron", "cron"))
    result = hermes.json("gc")
    assert "no-tag-line" in codes(result)
    assert result["changes"] == []


def test_episodes_are_pruned_by_name_then_commit_then_mtime(hermes):
    hermes.commit({"episodes/old.md": "a\n", "episodes/edited.md": "a\n", QUEUE: "stuck\n", LOG: "x\n"}, day=ago(200))
    named = {f"episodes/{ago(days)}.md": "### trip\n- Lisbon\n" for days in (90, 91)}
    hermes.commit(named | {"episodes/recent.md": "b\n"})
    hermes.write({"episodes/stray.md": "c\n", "episodes/edited.md": "a\nb\n"})
    for path in ("episodes/recent.md", "episodes/stray.md", f"episodes/{ago(90)}.md", QUEUE, LOG):
        touch(hermes, path, 300)
    assert hermes.json("gc")["episodes_pruned"] == [f"episodes/{name}.md" for name in (ago(91), "old", "stray")]
    left = sorted(file.name for file in (hermes.root / "episodes").iterdir())
    assert left == [".gc.log", ".pending.md", f"{ago(90)}.md", "edited.md", "recent.md"]
    assert "Lisbon" in hermes.ok("source", f"logs/{ago(91)}#trip").out
    assert hermes.git("show", "HEAD~2:episodes/stray.md") == "c"


def test_old_transcripts_are_deleted_with_a_warning_that_it_is_final(hermes, home):
    gone = [f"sessions/{ago(181):%Y%m%d}_090000_ab12.jsonl", "sessions/old.jsonl"]
    kept = [f"sessions/{ago(180):%Y%m%d}_090000_cd34.jsonl", "sessions/tracked.jsonl", "sessions/old.json"]
    resumed = f"sessions/{ago(400):%Y%m%d}_090000_ef56.jsonl"
    hermes.write(dict.fromkeys(gone + kept, "{}\n") | {resumed: f'{{"timestamp": "{ago(2)}T10:00:00"}}\n'})
    (home / "target").write_text("{}")
    (hermes.root / "sessions/link.jsonl").symlink_to(home / "target")
    for path in (*gone, *kept, "sessions/link.jsonl"):
        touch(hermes, path, 300)
    hermes.git("add", "-f", kept[1])
    hermes.commit(day=ago(300))
    before = hermes.state()
    ran = hermes.ok("gc", "--dry-run")
    assert "would delete sessions/old.jsonl" in ran.out
    assert "cannot be undone" in ran.err
    assert hermes.state() == before
    assert "cannot be undone" in hermes.ok("gc").err
    left = {f"sessions/{file.name}" for file in (hermes.root / "sessions").iterdir()}
    assert left == {*kept, resumed, "sessions/link.jsonl"}


def test_eviction_climbs_the_ladder_and_stops_at_the_target(hermes):
    order = [
        dated(22, "env", "Long old", 120),
        dated(29, "env", "Short", 100),
        dated(15, "proj:shop", "Basket", 130),
        dated(46, "fact", "Rivers", 140),
        dated(0, "env", "Printer queue jams", 100),
        dated(21, "env", "Kernel", 150),
        dated(14, "proj:blog", "Drafts", 160),
    ]
    stays = [dated(45, "fact", "Mountains", 100), dated(999, "pref", "Tea", 100), dated(999, "rule", "Ask", 100)]
    hermes.write({"skills/print/SKILL.md": f"# Printing\n\n{order[4][17:]}\n"})
    fill(hermes, *stays, *reversed(order), limit=1200)
    hermes.ok("gc")
    assert held(hermes) == [*stays, *reversed(order[4:])]
    hermes.write({"config.yaml": "memory: {memory_char_limit: 450}\n"})
    hermes.ok("gc")
    assert held(hermes) == stays
    evicted = [line.partition(f"{HOT}: ")[2] for line in hermes.read(LOG).splitlines() if " evicted " in line]
    assert evicted == order
    assert not (hermes.root / QUEUE).exists()


def test_each_file_has_its_own_limit_in_code_points(hermes):
    fill(hermes, dated(25, "env", "语" * 1500))
    fill(hermes, dated(25, "env", "Laptop", 1000), path=USER)
    over_target = [found["path"] for found in hermes.json("gc")["findings"] if found["code"] == "over-target"]
    assert (len(held(hermes)), over_target) == (1, [USER])


def test_a_project_preference_moves_to_its_file_and_a_general_one_stays(hermes):
    scoped = [dated(5, "pref", "In Bloom, keep pages static", 200), dated(5, "pref:shop", "Prices in cents", 200)]
    general = dated(5, "pref", "Code reviews stay short, like a bloom", 400)
    hermes.write(
        {"memories/bloom-architecture.md": "# Bloom\n\n- Runs on Deno\n", "memories/code-style.md": "- Tabs\n"}
    )
    fill(hermes, general, *scoped, limit=500)
    result = hermes.json("gc")
    assert held(hermes) == [general]
    assert hermes.read("memories/bloom-architecture.md") == f"# Bloom\n\n- Runs on Deno\n- {scoped[0]}\n"
    assert f"- {scoped[1]}\n" in hermes.read("memories/shop.md")
    assert scoped[0] in hermes.read(LOG)
    assert (result["removed"], result["relocated"]) == (0, 2)
    assert "over-target" in codes(result)


def test_other_dated_entries_go_only_to_get_under_the_limit(hermes):
    entries = [dated(1, "fact", "Rivers", 200), dated(9, "fact", "Mountains", 200), dated(30, "rel:Ana", "Sister", 200)]
    fill(hermes, *entries, limit=600)
    assert hermes.json("gc")["over_limit"] == []
    assert held(hermes) == [entries[0], entries[2]]


def test_a_protected_floor_over_the_target_is_flagged(hermes):
    rules = [dated(400, "rule", "Ask first", 400), dated(400, "meta", "Format", 400)]
    fill(hermes, *rules, dated(1, "env", "Kernel", 100), limit=1000)
    assert "the protected floor of 803 characters exceeds the target of 700" in hermes.ok("gc").err
    assert held(hermes) == rules


def test_a_file_left_at_its_limit_lands_and_fails(hermes):
    stays = [dated(400, "rule", "Ask first", 500)]
    fill(hermes, *stays, dated(9, "tmp", "Rain"), limit=500)
    ran = hermes.run("gc")
    assert (ran.status, held(hermes), hermes.is_clean) == (1, stays, True)
    assert "error: memories/MEMORY.md: at or over the limit: 500 of 500 characters (config.yaml)" in ran.err
    assert "routine" not in ran.out


def test_nothing_is_evicted_against_an_assumed_limit(hermes):
    entries = [dated(25, "env", "Kernel", 1000), dated(25, "env", "Printer", 1000)]
    fill(hermes, *entries)
    hermes.write({"config.yaml": None})
    assert "only assumed" in hermes.ok("gc").err
    assert held(hermes) == entries


def test_nothing_is_evicted_if_it_cannot_be_written_down(hermes):
    entry = dated(25, "env", "Kernel", 2000)
    fill(hermes, entry)
    hermes.write({LOG: f"{TOKEN}\n"})
    assert "over-target" in codes(hermes.json("gc"))
    assert held(hermes) == [entry]


def test_stock_hermes_loses_only_its_duplicates(hermes):
    entries = ["Backups run at night", "oak " * 40 + "tree", "elm " * 40 + "wood"]
    fill(hermes, *entries, "The backups run at night.", limit=400)
    result = hermes.json("gc")
    assert held(hermes) == entries
    assert {"unparseable", "over-target"} <= set(codes(result))
    assert {question["kind"] for question in result["questions"]} == {"make-room"}


def test_the_summary_line_counts_the_run_and_a_repeat_commits_nothing(hermes):
    fill(hermes, dated(9, "tmp", "Rain"), dated(1, "meta", "Episode tags (canonical):"), "Tea at four", "Tea at four")
    hermes.write({QUEUE: "user\tLives in Porto\n"} | episodes("cron", "cron", "cron") | episodes("old", age=99))
    hermes.ok("gc")
    when, line = hermes.read(LOG).splitlines()[-1].split(" ", 1)
    assert datetime.strptime(when, "%Y-%m-%dT%H:%M:%SZ")
    assert line == "memory-gc removed=1 drained=1 consolidated=1 themes_added=1 files_pruned=1"
    assert held(hermes)[0].endswith("(canonical): cron")
    head = hermes.head
    assert hermes.ok("gc").out == "routine pass: 0 entries removed, 0 drained, 0 files pruned\n"
    assert hermes.head == head


@pytest.mark.parametrize(
    "content",
    [
        b"\0\1\2",
        b"caf\xe9",
        "é".encode() + b"\xff",
        "Tea".encode("utf-16"),
        "§\n§",
        "a\r§\rb\n",
        "<<<<<<< a\nx\n=======\ny\n>>>>>>> b",
    ],
)
def test_a_malformed_file_stops_everything(hermes, content):
    fill(hermes, dated(9, "tmp", "Rain"))
    hermes.write({USER: content, "sessions/20200101_000000_ab.jsonl": "{}", QUEUE: "memory\tTea\n"})
    assert "USER.md cannot be read as entries" in hermes.refused("gc")


def test_nothing_outside_memory_and_episodes_is_written(hermes):
    others = {"skills/a/SKILL.md": "# A\n", "plans/2020-01-01.md": "x", "hermes-agent/sessions/20200101_0.jsonl": "{}"}
    hermes.write(others | {QUEUE: "memory\tTea\n"} | episodes("old", age=99))
    fill(hermes, dated(9, "tmp", "Rain"), dated(25, "env", "Kernel", 2000))
    before = hermes.state()[0]
    hermes.ok("gc")
    changed = {path for path, _ in before.items() ^ hermes.state()[0].items()}
    assert {os.path.relpath(path, hermes.root).split("/")[0] for path in changed} == {"memories", "episodes"}


def test_a_file_with_a_secret_is_left_alone_and_the_other_goes_on(hermes):
    entries = [dated(9, "tmp", f"Key {TOKEN}"), dated(9, "tmp", "Rain")]
    fill(hermes, *entries)
    fill(hermes, dated(9, "tmp", "Away"), path=USER)
    ran = hermes.ok("gc")
    assert (held(hermes), held(hermes, USER)) == (entries, [])
    assert TOKEN not in ran.out + ran.err + hermes.git("log", "-p")


def test_undoing_a_run_brings_back_entries_and_episodes(hermes):
    entries = [dated(9, "tmp", "Rain"), dated(25, "env", "Kernel", 2000), dated(1, "rule", "Ask first")]
    fill(hermes, *entries)
    old = episodes("old", age=99)
    hermes.write(old)
    hermes.ok("undo", hermes.json("gc")["run"])
    assert held(hermes) == entries
    assert [hermes.read(*old)] == [*old.values()]


def test_thresholds_are_settings(hermes):
    fill(hermes, dated(3, "tmp", "Rain"))
    hermes.append(".memgit/config.toml", "[gc]\ndrop_tmp_days = 2\n")
    assert hermes.json("gc")["removed"] == 1
    hermes.append(".memgit/config.toml", "target_percent = 0\n")
    assert "gc.target_percent" in hermes.refused("gc")


def test_markdown_decays_and_merges_with_its_tags_and_keeps_its_logs(aeon):
    log = {"memory/logs/2020-01-01.md": "### a\n- x\n### b\n- y\n"}
    first, second = "[source: logs/2020-01-01#a]", "[source: logs/2020-01-01#b]"
    tail = "\n## Done\n- Write the spring newsletter\n\n## Open\n- Write the spring newsletter\n"
    lessons = f"* Digests stay under\n  4000 characters {first}"
    scratch = "".join(f"* {dated(9, 'tmp', f'Scratch {n}')}\n" for n in range(9))
    memory = f"# Memory\n{lessons}\n{scratch}* Digests stay under 4,000 characters. {second}\n{tail}"
    aeon.commit(log | {"memory/MEMORY.md": memory})
    assert len(aeon.json("gc")["questions"]) == 1
    assert aeon.read() == f"# Memory\n{lessons} {second}\n{tail}"
    assert aeon.read(*log) == log["memory/logs/2020-01-01.md"]


def test_markdown_over_its_budget_moves_entries_to_a_topic(aeon):
    lines = [f"Parcel {n} went to depot {n * 7}" for n in range(30)]
    memory = "## Parcels\n" + "".join(f"- {line}\n" for line in lines)
    aeon.commit({"memory/MEMORY.md": memory, ".memgit/config.toml": "[budget]\nmax_bytes = 600\n"})
    assert aeon.json("gc")["over_limit"] == []
    assert len(aeon.read()) <= 600
    assert set(lines) <= set(aeon.texts())


@pytest.mark.parametrize("layout", ["aeon", "claude-code", "herd", "hermes", "openclaw", "plain", "recall"])
def test_an_empty_store_has_nothing_to_collect(box, layout):
    box.ok("init", "--layout", layout)
    assert box.json("gc")["changes"] == []


def test_the_read_only_file_of_the_recall_layout_is_left_alone(box):
    box.write({HOT: dated(9, "tmp", "Rain"), QUEUE: "memory\tTea\nuser\tLives in Porto\n"})
    box.ok("init", "--layout", "recall")
    box.ok("gc")
    assert (box.read(HOT), box.read(QUEUE)) == (dated(9, "tmp", "Rain"), "memory\tTea\n")


def test_two_commanders_may_know_the_same_thing(box):
    paths = [f"commanders/{name}/agentcontext/memory/1-working-memory.md" for name in ("ana", "bo")]
    box.write(dict.fromkeys(paths, "- Backups run at night\n"))
    box.ok("init", "--layout", "herd")
    result = box.json("gc")
    assert (result["changes"], result["questions"]) == ([], [])


def test_entries_with_stray_spaces_are_found_again_after_the_first_write(hermes):
    fill(hermes, *(f" {dated(9, 'tmp', text)}  " for text in ("Rain", "Snow", "Hail")), " editor: vim ", " port: 80 ")
    assert hermes.json("gc")["removed"] == 3
    fill(hermes, " The mail relay drops attachments ", "Tea")
    hermes.ok("note", "mail", "Lesson: oak rots\nLesson: The mail relay drops attachments over 7 MB")
    hermes.ok("flush")
    assert held(hermes) == ["The mail relay drops attachments over 7 MB", "Tea", "oak rots"]


@pytest.mark.parametrize(
    "text",
    [
        "{rule}\n§\n§\n{old}",
        "{rule}\n§\n§\n§\n{old}",
        "§\n{old}\n§\n{rule}",
        "§\n{rule}\n§\n{old}\n§",
        "{old}\n§\n§\n{rule}\n§",
        "{rule}\n§ \n{old}",
        "{old}\r\n§\r\n§\r\n\r\n{rule}",
    ],
)
def test_a_stray_separator_is_repaired_so_that_its_entry_ages(hermes, text):
    rule = dated(9, "rule", "Quote § 4 in full")
    hermes.commit({HOT: text.format(rule=rule, old=dated(30, "tmp", "The lift is stuck"))})
    start = hermes.head
    assert hermes.json("gc")["removed"] == 1
    assert hermes.read(HOT) == rule
    hermes.ok("check", "--range", f"{start}..HEAD")
    assert hermes.json("gc")["changes"] == []


def test_a_queued_line_is_given_no_category(hermes):
    fill(hermes, dated(1, "env", "The laptop runs Debian"))
    hermes.write({QUEUE: "memory\tAna avoids peanuts\nmemory\t[pref] Short answers\nmemory\tThe laptop runs Debian\n"})
    hermes.ok("gc")
    assert held(hermes)[1:] == [f"[{TODAY}] Ana avoids peanuts", f"[{TODAY}][pref] Short answers"]


def test_old_files_are_pruned_in_subfolders_too(hermes):
    old = [f"episodes/2025/{ago(200)}.md", "episodes/2025/03/trip.md", f"sessions/2025/{ago(200)}.jsonl"]
    recent = [f"episodes/2026/{ago(2)}.md", f"sessions/2026/{ago(2)}.jsonl"]
    hermes.write({path: f"About {path}\n" for path in old + recent})
    touch(hermes, old[1], 200)
    hermes.ok("gc")
    assert [path for path in old + recent if (hermes.root / path).exists()] == recent
    assert "About episodes/2025/03/trip.md" in hermes.git("log", "-p", "--", old[1])


@pytest.mark.parametrize(
    "text",
    [
        "{old} §\nAllergic to nuts",
        "{old}\n§Allergic to nuts",
        "{old}\n§§\nAllergic to nuts",
        "[2026-01-01][meta] Write entries so:\n  §\n  {old}",
        "[2026-01-01][meta] Write entries so:\n```\n§ \n{old}\n```",
    ],
)
def test_text_beside_a_doubtful_separator_is_kept(hermes, text):
    text = text.format(old=dated(30, "tmp", "The lift is stuck"))
    hermes.commit({HOT: text})
    assert hermes.json("gc")["changes"] == []
    assert hermes.read(HOT) == text


@pytest.mark.parametrize("separator", ["\n§§\n", "\n§ §\n", "\n§\n§ ", "\n§\n§"])
def test_a_separator_doubled_within_a_line_is_repaired(hermes, separator):
    hermes.commit({HOT: "§ 4 covers leave" + separator + dated(30, "tmp", "The lift is stuck")})
    assert hermes.json("gc")["removed"] == 1
    assert hermes.read(HOT) == "§ 4 covers leave"


def test_the_files_of_a_nested_repository_are_never_pruned(hermes):
    files = {"episodes/shared/2020-01-01.md": "a\n", "sessions/shared/2020/20200101_0.jsonl": "{}\n"}
    for folder in ("episodes/shared", "sessions/shared"):
        hermes.git("init", "-q", folder)
    hermes.write(files)
    result = hermes.json("gc")
    assert (result["episodes_pruned"], result["transcripts_pruned"]) == ([], [])
    assert {path: hermes.read(path) for path in files} == files


@pytest.mark.parametrize("fraction", ["", ".25", "250"])
def test_a_transcript_that_counts_seconds_goes_by_its_last_record(hermes, fraction):
    for name, days in (("live", 2), ("over", 300)):
        seconds = calendar.timegm(ago(days).timetuple())
        hermes.write({f"sessions/20200101_{name}.jsonl": f'{{"timestamp": {seconds}{fraction}}}\n'})
    assert hermes.json("gc")["transcripts_pruned"] == ["sessions/20200101_over.jsonl"]
