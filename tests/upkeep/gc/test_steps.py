"""Decay, the queue, duplicates and the safety rails of gc, with no judge."""

import os
from datetime import datetime

import pytest

from tests.support import TODAY, TOKEN
from tests.upkeep.gc.support import HOT, LOG, QUEUE, USER, codes, dated, episodes, fill, held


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
    assert "routine pass: 1 entry removed, 0 files pruned" in hermes.ok("gc").out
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
    assert hermes.ok("gc").out == "routine pass: 0 entries removed, 0 files pruned\n"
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


def test_a_queued_line_is_given_no_category(hermes):
    fill(hermes, dated(1, "env", "The laptop runs Debian"))
    hermes.write({QUEUE: "memory\tAna avoids peanuts\nmemory\t[pref] Short answers\nmemory\tThe laptop runs Debian\n"})
    hermes.ok("gc")
    assert held(hermes)[1:] == [f"[{TODAY}] Ana avoids peanuts", f"[{TODAY}][pref] Short answers"]
