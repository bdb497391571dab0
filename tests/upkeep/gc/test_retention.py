"""Pruning old episodes and transcripts."""

import calendar
import os
from datetime import datetime

import pytest

from tests.upkeep.gc.support import LOG, QUEUE, ago


def touch(box, path, days):
    when = datetime.fromisoformat(f"{ago(days)}T12:00").timestamp()
    os.utime(box.root / path, (when, when))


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


def test_old_files_are_pruned_in_subfolders_too(hermes):
    old = [f"episodes/2025/{ago(200)}.md", "episodes/2025/03/trip.md", f"sessions/2025/{ago(200)}.jsonl"]
    recent = [f"episodes/2026/{ago(2)}.md", f"sessions/2026/{ago(2)}.jsonl"]
    hermes.write({path: f"About {path}\n" for path in old + recent})
    touch(hermes, old[1], 200)
    hermes.ok("gc")
    assert [path for path in old + recent if (hermes.root / path).exists()] == recent
    assert "About episodes/2025/03/trip.md" in hermes.git("log", "-p", "--", old[1])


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
