"""A mass loss or a placeholder is reported however it arrived, until it is restored or accepted."""

import json
import shutil

import pytest

from memgit.commands.check import wrecks
from tests.commands.check.test_work_tree import CONFIG, found, paste
from tests.support import MEMORY, TODAY
from tests.upkeep.judging import flush

FACTS = [
    "The kiln fires on Mondays",
    "Glaze orders go through Imke",
    "Invoices are numbered by quarter",
    "The van needs diesel",
    "Porcelain shrinks by twelve percent",
    "Market stalls open at dawn",
    "Cobalt is stored upstairs",
    "Evening classes take six pupils",
    "The wheel squeaks when cold",
    "Parcels leave before noon",
    "Seconds sell at half price",
    "Plaster moulds dry for a week",
]
HEAD = "# Memory\n*Last consolidated: 2026-01-18*\n\n## Studio\n"
WIPED = "# Memory\n*Last consolidated: never*\n"
CACHE = ".git/memgit/wrecks-cache.json"
WARNED = ["warning mass-loss"]


def bullets(texts):
    return "".join(f"- {text}\n" for text in texts)


WHOLE = HEAD + bullets(FACTS)
ABBREVIATED = HEAD + bullets(FACTS[:7]) + "<!-- the other entries are as they were -->\n"


def reported(box):
    """Return the losses that `check` finds, after checking that `status` finds the same."""
    losses = ("mass-loss", "placeholder", "log-deleted")
    by_check = [finding for finding in found(box) if finding.endswith(losses)]
    by_status = [f"{finding['level']} {finding['code']}" for finding in box.json("status")["findings"]]
    assert [finding for finding in by_status if finding.endswith(losses)] == by_check
    return by_check


@pytest.fixture
def store(aeon):
    aeon.commit({MEMORY: WHOLE})
    return aeon


@pytest.mark.parametrize(
    ("text", "code"), [(WIPED, "mass-loss"), ("", "mass-loss"), (None, "mass-loss"), (ABBREVIATED, "placeholder")]
)
def test_a_wreck_is_an_error_then_a_warning_until_its_command_restores_it(store, text, code):
    store.write({MEMORY: text})
    assert reported(store) == [f"error {code}"]
    culprit = store.commit()
    store.commit({"README.md": "Later work.\n"})
    assert reported(store) == [f"warning {code}"]
    said = store.ok("status").err
    assert culprit[:12] in said and "`memgit check --accept`" in said
    paste(store, said)
    assert reported(store) == []
    assert store.texts() == FACTS and "<!--" not in store.read()


@pytest.mark.parametrize(
    "tail",
    [
        "... (rest unchanged)\n",
        "- Other entries as before\n",
        "\n...\n",
        "\n<!--\n  existing notes\n  go here\n-->\n",
        "- Clay arrives in spring\n- [5 more items]\n",
    ],
)
def test_restoring_deletes_the_placeholder_wherever_markdown_puts_it(store, tail):
    store.commit({MEMORY: HEAD + bullets(FACTS[:7]) + tail})
    assert reported(store) == ["warning placeholder"]
    assert found(store, "--restore") == []
    assert sorted(store.texts()) == sorted(FACTS + ["Clay arrives in spring"] * ("Clay" in tail))
    assert tail not in store.read()


def test_a_placeholder_in_a_section_sign_file_is_restored(hermes):
    path = "memories/MEMORY.md"
    hermes.commit({path: "\n§\n".join(FACTS)})
    hermes.commit({path: "\n§\n".join([*FACTS[:9], "[earlier memories unchanged]"])})
    assert reported(hermes) == ["warning placeholder"]
    hermes.ok("check", "--restore")
    assert hermes.read(path) == "\n§\n".join(FACTS)


def test_a_placeholder_fails_the_hook_and_a_range(store):
    store.write({MEMORY: ABBREVIATED})
    store.git("add", "-A")
    assert found(store, "--staged") == ["error placeholder"]
    store.commit()
    assert found(store, "--range", "HEAD~..HEAD") == ["error placeholder"]


def test_deleting_only_the_placeholder_settles_nothing(store):
    store.commit({MEMORY: ABBREVIATED})
    store.commit({MEMORY: HEAD + bullets(FACTS[:7])})
    assert reported(store) == ["warning placeholder"]


def test_a_placeholder_with_a_mass_loss_is_one_finding(store):
    store.commit({MEMORY: HEAD + "(everything else as before)\n"})
    assert reported(store) == WARNED
    store.ok("check", "--restore")
    assert store.read() == WHOLE


@pytest.mark.parametrize(
    "files",
    [
        {MEMORY: WHOLE + "<!-- the other entries are as they were -->\n"},
        {MEMORY: HEAD + bullets(FACTS[:7]) + "<!-- reviewed by Imke -->\n"},
        {MEMORY: HEAD + bullets(FACTS[:7]) + "- Still waiting for the clay...\n"},
        {MEMORY: HEAD + bullets(FACTS[:7]) + "- The shelves were painted, and\n  the rest left untouched.\n"},
        {MEMORY: HEAD + bullets(FACTS[3:]) + "\n...\n"},
        {MEMORY: HEAD + bullets(FACTS[:7]) + "\n```\n# ... rest unchanged\n```\n"},
        {MEMORY: ABBREVIATED, "memory/topics/studio.md": bullets(FACTS[7:])},
        {MEMORY: HEAD + bullets(["; ".join(FACTS[:6]), "; ".join(FACTS[6:])])},
        {MEMORY: HEAD + bullets(f"{fact}, as agreed" for fact in FACTS)},
    ],
)
def test_a_comment_a_move_a_merge_or_a_rewording_is_no_wreck(store, files):
    store.write(files)
    assert reported(store) == []
    store.commit()
    assert reported(store) == []


def test_a_file_that_is_filled_anew_is_a_wreck_only_if_it_is_hot_and_little_survives(store):
    topic = "memory/topics/prices.md"
    news = [f"Lot {number} sold" for number in range(12)]
    store.commit({topic: bullets(f"Bid {number} failed" for number in range(20, 32))})
    store.commit({topic: bullets(f"Crate {number} shipped" for number in range(40, 52))})
    store.commit({MEMORY: HEAD + bullets(FACTS[:4] + news[:4])})
    assert reported(store) == []
    store.commit({MEMORY: WHOLE})
    store.commit({MEMORY: HEAD + bullets(news)})
    assert reported(store) == WARNED


def test_a_move_in_two_commits_is_no_wreck(store):
    store.commit({"memory/topics/studio.md": bullets(FACTS)})
    store.commit({MEMORY: HEAD + "- See topics/studio.md\n"})
    assert reported(store) == []


def test_most_logs_deleted_is_one_warning_and_a_few_is_none(store):
    logs = {f"memory/logs/2026-01-{day:02}.md": f"### firing\n- Batch {day}\n" for day in range(1, 15)}
    store.commit(logs)
    store.commit(dict.fromkeys(list(logs)[:3]))
    assert reported(store) == []
    store.commit(dict.fromkeys(list(logs)[3:13]))
    assert reported(store) == ["warning log-deleted"]
    assert "10 logs were deleted" in store.ok("check").out
    paste(store, store.ok("check").out)
    assert reported(store) == []


def test_restoring_keeps_later_entries_and_revives_none_that_was_forgotten(store):
    store.commit({MEMORY: HEAD + bullets(FACTS[:2])})
    store.ok("forget", FACTS[0])
    paste(store, store.ok("check").out)
    assert store.texts() == FACTS[1:]


def test_a_restored_wreck_stays_settled_and_the_next_is_reported(store):
    store.commit({MEMORY: WIPED})
    store.commit({MEMORY: WHOLE})
    for kept in (8, 4, 2):
        store.commit({MEMORY: HEAD + bullets(FACTS[:kept])})
    assert reported(store) == []
    store.commit({MEMORY: WHOLE})
    store.commit({MEMORY: WIPED})
    assert reported(store) == WARNED


@pytest.mark.parametrize("text", [WIPED, ABBREVIATED])
@pytest.mark.parametrize("is_captured", [False, True])
def test_acceptance_holds_in_a_clone_and_after_a_squash(store, tmp_path, text, is_captured):
    start = store.head
    store.write({MEMORY: text})
    if not is_captured:
        store.commit()
    assert "accept 1 violation" in store.ok("check", "--accept").out
    assert reported(store) == reported(store.clone(tmp_path / "clone")) == []
    assert found(store, "--range", f"{start}..HEAD") == []
    store.git("reset", "--soft", start)
    store.commit(message="squashed")
    assert reported(store) == found(store, "--range", f"{start}..HEAD") == []


def test_a_wreck_stands_again_if_its_repair_or_its_acceptance_is_taken_back(store):
    store.commit({MEMORY: WIPED})
    store.write({MEMORY: WHOLE})
    assert reported(store) == []
    store.git("restore", MEMORY)
    assert reported(store) == WARNED
    store.ok("check", "--accept")
    store.ok("undo", "HEAD")
    assert reported(store) == WARNED


def test_acceptance_covers_no_later_wreck(store):
    store.commit({MEMORY: WIPED})
    store.ok("check", "--accept")
    store.commit({MEMORY: HEAD + bullets(f"Lot {number} sold" for number in range(12))})
    store.commit({MEMORY: WIPED})
    assert reported(store) == WARNED


@pytest.mark.parametrize(("level", "findings"), [("off", []), ("error", ["error mass-loss"]), ("warn", WARNED)])
def test_settings_weigh_a_committed_wreck(store, level, findings):
    store.commit({CONFIG: f'[check]\n{level} = ["mass-loss"]\n'})
    store.commit({MEMORY: WIPED})
    assert reported(store) == findings


def test_a_wreck_on_a_merged_branch_is_reported_once(store):
    store.git("switch", "-qc", "agent")
    store.commit({MEMORY: WIPED}, day="2026-01-19")
    store.git("switch", "-q", "main")
    store.commit({MEMORY: WHOLE + "- Clay arrives in spring\n"})
    assert reported(store) == []
    store.git("merge", "-q", "-X", "theirs", "agent")
    assert reported(store) == WARNED
    store.git("reset", "--hard", "HEAD~")
    store.git("switch", "-q", "agent")
    store.git("merge", "-q", "-X", "ours", "main")
    assert reported(store) == WARNED


def test_a_merge_that_drops_one_side_is_a_wreck(aeon):
    aeon.git("switch", "-qc", "agent")
    aeon.commit({MEMORY: aeon.read() + bullets(FACTS)})
    aeon.git("switch", "-q", "main")
    aeon.commit({"README.md": "Later work.\n"})
    aeon.git("merge", "-q", "-s", "ours", "agent")
    assert reported(aeon) == WARNED
    aeon.ok("check", "--restore")
    assert set(FACTS) <= set(aeon.texts())


def test_rewritten_history_is_judged_as_it_now_is(store):
    store.commit({MEMORY: WIPED})
    assert reported(store) == WARNED
    store.git("commit", "-q", "--amend", "-m", "reworded")
    assert store.head[:12] in store.ok("check").out
    store.git("reset", "-q", "--hard", "HEAD~")
    store.commit({MEMORY: HEAD + bullets(FACTS[:6])})
    store.commit({MEMORY: WIPED})
    assert reported(store) == []


def test_an_old_wreck_is_reported_only_if_memgit_was_there(store, tmp_path):
    store.commit({MEMORY: WIPED})
    store.today = "2026-06-01"
    store.commit({MEMORY: WIPED + "- Clay arrives in spring\n"})
    assert reported(store) == []
    store.ok("init")
    assert reported(store.clone(tmp_path / "first")) == []
    store.commit({MEMORY: bullets(f"Lot {number} sold" for number in range(12))})
    store.commit({MEMORY: WIPED})
    store.today = "2026-12-01"
    store.commit()
    assert reported(store.clone(tmp_path / "second")) == WARNED


def test_a_shallow_clone_reports_what_it_can_see(store, tmp_path):
    store.commit({MEMORY: WIPED})
    clone = store.clone(tmp_path / "clone", "--depth=1")
    assert reported(clone) == []
    clone.git("fetch", "-q", "--deepen=1")
    assert reported(clone) == WARNED


def test_a_partial_clone_without_its_remote_says_what_it_could_not_search(store, tmp_path):
    store.commit({MEMORY: WIPED})
    store.git("config", "uploadpack.allowFilter", "true")
    clone = store.clone(tmp_path / "clone", "--filter=blob:none")
    shutil.rmtree(store.root)
    assert "past commits were not searched for losses" in clone.ok("status").err


def test_a_commit_is_judged_once(store, monkeypatch):
    store.commit({MEMORY: HEAD + bullets(FACTS[1:])})
    store.ok("status")
    newest = store.commit({MEMORY: HEAD + bullets(FACTS[2:])})
    judged, changesets_by_parent = [], wrecks.changesets_by_parent

    def recording(versions, resolves, commit, changes):
        judged.append(commit.id)
        return changesets_by_parent(versions, resolves, commit, changes)

    monkeypatch.setattr(wrecks, "changesets_by_parent", recording)
    assert reported(store) == []
    assert judged == [newest]


@pytest.mark.parametrize("damage", ["deleted", "garbled", "unwritable", {"seen": "f" * 40}, {"wrecks": ["--all"]}])
def test_a_bad_cache_only_costs_time(store, damage):
    store.commit({MEMORY: WIPED})
    store.ok("status")
    cache = json.loads(store.read(CACHE))
    if isinstance(damage, dict):
        cache["records"].update(damage)
        store.write({CACHE: json.dumps(cache)})
    else:
        store.write({CACHE: "[1" if damage == "garbled" else None})
    if damage == "unwritable":
        (store.root / CACHE).mkdir()
    assert reported(store) == WARNED


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_flush_is_not_ok_over_a_wreck_and_an_idle_one_warns_too(store, is_committed):
    log = f"memory/logs/{TODAY}.md"
    store.write({MEMORY: HEAD, "memory/logs/2026-01-19.md": "### firing\n- It went well\n"})
    if is_committed:
        store.commit()
    said = store.ok("flush").err
    assert said.count("12 of 12 entries were lost") == 1
    assert "MEMORY_FLUSH_OK" not in store.read(log) and "MEMORY LOST" in store.read(log)
    idle = store.json("flush")
    assert idle["idle"] and [(found["level"], found["code"]) for found in idle["findings"]] == [
        ("warning", "mass-loss")
    ]
    paste(store, said)
    flush(store, force=True)
    assert store.texts() == FACTS and "MEMORY_FLUSH_OK" in store.read(log)


def test_a_flush_that_cannot_look_for_wrecks_says_so_and_goes_on(store):
    store.commit({".memgit/accepted.json": "[", "memory/logs/2026-01-19.md": "### firing\n- It went well\n"})
    assert "losses were not looked for, since .memgit/accepted.json is damaged" in store.ok("flush").err
    assert "MEMORY_FLUSH_OK" not in store.read(f"memory/logs/{TODAY}.md")
