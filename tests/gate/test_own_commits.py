"""What a job commits, `check --range` passes. What anyone else commits is judged as strictly as ever."""

import random

import pytest

from memgit.gate.levels import CODES
from tests.commands.check.test_work_tree import CONFIG, CONFLICT, facts, found
from tests.support import AEON_MEMORY, MEMORY, Sandbox
from tests.upkeep.gc.support import HOT, fill

CLAIM = "The moon base opens in May"


def configure(store, layout, text):
    store.commit({CONFIG: f'format = 1\nlayout = "{layout}"\n{text}'})


def warnings(result):
    return [finding["code"] for finding in result["findings"] if finding["level"] == "warning"]


@pytest.fixture
def retracted(aeon):
    aeon.ok("add", CLAIM)
    aeon.ok("forget", "moon base", "--retract")
    return aeon


def test_adding_a_retracted_claim_says_so_and_passes_the_check(retracted):
    start = retracted.head
    ran = retracted.ok("add", CLAIM)
    assert f'warning: {MEMORY}:12: "{CLAIM}" repeats a claim that was retracted on 2026-01-20' in ran.err
    assert CLAIM in retracted.texts()
    assert retracted.trailers("Memory-Waiver") == [f"retracted:{MEMORY}"]
    assert found(retracted, "--range", f"{start}..HEAD") == ["warning retracted"]


def test_a_dry_run_gives_the_same_warning(retracted):
    assert warnings(retracted.json("add", CLAIM, "--dry-run")) == ["retracted"]


def test_an_ordinary_write_records_no_waiver(retracted):
    assert warnings(retracted.json("add", "Zebras graze at dawn")) == []
    assert retracted.trailers("Memory-Waiver") == []


def test_a_waiver_follows_the_claim_through_a_later_rewording(retracted):
    start = retracted.head
    retracted.ok("add", CLAIM)
    retracted.ok("edit", "moon base", f"{CLAIM}.")
    assert found(retracted, "--range", f"{start}..HEAD") == ["warning retracted"]


def test_a_copy_that_a_job_wrote_before_the_retraction_only_warns(aeon):
    start = aeon.head
    aeon.ok("add", CLAIM)
    aeon.ok("add", CLAIM, "--file", "moon.md")
    assert warnings(aeon.json("forget", f"{MEMORY}:12", "--retract")) == ["retracted-copy"]
    assert found(aeon, "--range", f"{start}..HEAD") == ["warning retracted"]


@pytest.mark.parametrize("captures", [True, False])
def test_a_waiver_does_not_excuse_the_same_claim_from_outside(retracted, captures):
    start = retracted.head
    retracted.ok("add", CLAIM)
    retracted.ok("forget", "moon base")
    retracted.append(MEMORY, f"- {CLAIM}\n")
    if captures:
        retracted.ok("commit")
    else:
        retracted.commit()
    assert found(retracted, "--range", f"{start}..HEAD") == ["error retracted"]


def test_a_capture_that_has_gone_again_does_not_count_against_a_job(retracted):
    start = retracted.head
    retracted.append(MEMORY, f"- {CLAIM}\n")
    retracted.ok("forget", "moon base")
    retracted.ok("add", CLAIM)
    assert found(retracted, "--range", f"{start}..HEAD") == ["warning retracted"]


def test_an_undo_does_not_excuse_a_later_capture(retracted):
    start = retracted.head
    retracted.ok("add", CLAIM)
    retracted.ok("undo", "HEAD")
    retracted.append(MEMORY, f"- {CLAIM}\n")
    retracted.ok("commit")
    assert found(retracted, "--range", f"{start}..HEAD") == ["error retracted"]


def test_a_waiver_covers_only_the_file_that_it_names(retracted):
    start = retracted.head
    retracted.ok("add", CLAIM)
    retracted.write({"memory/topics/moon.md": f"- {CLAIM}\n"})
    retracted.git("add", "-A")
    retracted.git("commit", "-q", "--amend", "--no-edit")
    assert "error retracted" in found(retracted, "--range", f"{start}..HEAD")


def test_a_jobs_message_does_not_excuse_what_a_bad_rebase_left_in_its_commit(retracted):
    start = retracted.head
    retracted.ok("add", CLAIM)
    retracted.append(MEMORY, f"\n{CONFLICT}")
    retracted.git("commit", "-qa", "--amend", "--no-edit")
    assert found(retracted, "--range", f"{start}..HEAD") == ["error conflict-marker", "warning retracted"]


def test_a_capture_cannot_grant_itself_a_waiver(retracted):
    start = retracted.head
    retracted.append(MEMORY, f"- {CLAIM}\n")
    retracted.commit(message=f"edit\n\nMemory-Op: capture\nMemory-Waiver: retracted:{MEMORY}")
    assert found(retracted, "--range", f"{start}..HEAD") == ["error retracted"]


def test_a_rule_that_is_off_warns_no_job(retracted):
    configure(retracted, "aeon", '[check]\noff = ["retracted"]\n')
    assert warnings(retracted.json("add", CLAIM)) == []


def test_advice_reaches_a_job_only_where_the_settings_make_it_an_error(aeon):
    assert warnings(aeon.json("add", "Recipes are in `topics/soups.md`")) == []
    configure(aeon, "aeon", '[check]\nerror = ["dead-pointer"]\n')
    start = aeon.head
    assert warnings(aeon.json("add", "Routes are in `topics/walks.md`")) == ["dead-pointer"]
    assert found(aeon, "--range", f"{start}..HEAD") == ["warning dead-pointer"]


def test_damaged_retractions_stop_no_write_that_does_not_need_them(aeon):
    aeon.commit({".memgit/retracted.json": "["})
    aeon.ok("add", CLAIM)
    assert "retracted.json is damaged" in aeon.refused("check")


@pytest.mark.parametrize(
    ("damage", "code"),
    [(CONFLICT, "conflict-marker"), ("## Lessons Learned\n- Soup needs salt\n", "duplicate-heading")],
)
def test_undoing_a_repair_brings_back_the_violation_with_a_warning(aeon, damage, code):
    aeon.commit({MEMORY: f"{AEON_MEMORY}\n{damage}"})
    start = aeon.commit({MEMORY: AEON_MEMORY})
    assert warnings(aeon.json("undo", start)) == [code]
    assert found(aeon, "--range", f"{start}..HEAD") == [f"warning {code}"]


def test_a_sync_may_pass_a_hard_cap_but_an_outside_edit_may_not(hermes, tmp_path):
    fill(hermes, "Backups run at night", limit=120)
    hermes.ok("commit")
    start = hermes.head
    hermes.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    hermes.git("remote", "add", "origin", tmp_path / "remote.git")
    other = Sandbox(tmp_path / "remote.git").clone(tmp_path / "other")
    other.ok("add", "The printer on the second floor is called Otter and jams on card")
    other.ok("sync")
    hermes.ok("add", "Lunch is served at noon in the canteen behind the old library")
    hermes.ok("sync")
    assert found(hermes, "--range", f"{start}..HEAD") == ["warning over-budget"]
    hermes.append(HOT, "\n§\nOne more")
    hermes.ok("commit")
    assert found(hermes, "--range", f"{start}..HEAD") == ["error over-budget"]


TEXTS = [
    CLAIM,
    f"{CLAIM}, at last",
    "The relay listens on port 2525",
    "The relay listens on port 587",
    "[rule] Never push on Fridays",
    "Recipes are in `topics/soups.md`",
    "Notes are in [walks](topics/walks.md)",
    "Before a release, " + "check every one of the mirrors and then " * 9 + "tag it",
    CONFLICT.strip(),
    "## Lessons Learned",
]


def random_command(rng, store):
    text = rng.choice(TEXTS)
    entries = store.json("list")["entries"]
    places = [f"{entry['path']}:{entry['line']}" for entry in entries] or ["nothing"]
    commits = store.git("rev-list", "-6", "HEAD").split()
    return rng.choice(
        [
            ["add", text],
            ["add", text, "--section", rng.choice(["Lessons Learned", "Stack"])],
            ["add", text, "--file", rng.choice(["topics/walks.md", "walks.md"])],
            ["edit", rng.choice(places), text, "--protected"],
            ["forget", rng.choice(places), "--protected"],
            ["forget", rng.choice(places), "--retract"],
            ["note", "work", f"Lesson: {text}"],
            ["undo", rng.choice(commits), "--partial"],
            ["flush", "--force"],
            ["gc"],
            ["resolve"],
            ["check", "--fix"],
        ]
    )


def walk(store, layout, seed, steps):
    """Run random jobs under the strictest settings, and return how many of them committed."""
    rng = random.Random(seed)
    configure(store, layout, f"[check]\nerror = {CODES!r}\n")
    start, landed = store.head, 0
    for _ in range(steps):
        before, command = store.head, random_command(rng, store)
        store.run(*command)
        if store.head != before:
            landed += 1
            ran = store.run("check", "--range", f"{before}..HEAD")
            assert ran.status == 0, f"{command}: {ran.out}"
    ran = store.run("check", "--range", f"{start}..HEAD")
    assert ran.status == 0, ran.out
    return landed


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", ["aeon", "hermes"])
def test_no_walk_of_jobs_fails_the_check(request, layout, seed):
    store = request.getfixturevalue(layout)
    if layout == "aeon":
        store.commit({MEMORY: AEON_MEMORY + facts(20)})
    assert walk(store, layout, seed, 25) >= 8
