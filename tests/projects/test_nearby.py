"""Which stores a reading command covers, and how it shows whose each result is."""

import json

import pytest

from tests.projects.checkouts import RULES, by_store, from_home, hinted, make_checkout, nest, remember
from tests.support import Sandbox, paste


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "my app")


def roots(*stores):
    return [str(store.root) for store in stores]


def listed(box, *options):
    return list(by_store(box.json(*options, "list")["entries"]))


def test_each_store_has_a_heading(app):
    memory = remember(app, "- Marta wants short reviews\n")
    rows = [row.split("  ")[-1] for row in app.ok("list").out.splitlines()]
    assert rows == [
        f"==> {app.root} <==",
        "Format the code before a commit",
        "The linter runs on port 7000",
        f"==> {from_home(memory)} (Claude Code's private memory of this project) <==",
        "Marta wants short reviews",
    ]


def test_the_same_stores_are_found_from_anywhere_in_the_project(app, tmp_path):
    nested, memory = nest(app), remember(app)
    outside = Sandbox(tmp_path / "outside")
    assert listed(Sandbox(app.root / "src")) == roots(app, nested, memory)
    assert listed(outside, "-C", app.root) == roots(app, nested, memory)
    assert listed(outside, "-C", app.root / "src") == roots(app, nested, memory)
    app.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Sandbox(tmp_path / "tree")
    assert listed(tree) == [str(tree.root), str(tree.root / "bot"), str(memory.root)]


def test_a_checkout_whose_only_store_is_nested_still_has_its_private_memory(tmp_path):
    app = make_checkout(tmp_path / "app", {})
    nested, memory = nest(app), remember(app)
    assert listed(app) == roots(nested, memory)


def test_an_agents_own_store_answers_alone(aeon):
    before = aeon.json("list")
    nested = nest(aeon)
    memory = remember(aeon)
    assert aeon.json("list") == before
    for store in (nested, memory):
        assert "stores" not in store.json("list")


def test_a_checkout_with_nothing_nearby_has_no_labels(app):
    remember(app).write({"MEMORY.md": None})
    assert "store" not in json.dumps(app.json("list"))
    assert "==>" not in app.ok("list").out


def test_memory_that_is_linked_into_the_repository_is_read_once(tmp_path):
    app = make_checkout(tmp_path / "app", {".claude/memory/MEMORY.md": "- Tea is at four\n"})
    memory = remember(app)
    memory.write({"MEMORY.md": None})
    memory.root.rmdir()
    memory.root.symlink_to(app.root / ".claude/memory")
    assert app.texts() == ["Tea is at four"]


@pytest.mark.parametrize(
    "command", ["status", "list", "blame", "verify", "log", "diff", "resolve", "check", "search x"]
)
def test_private_memory_alone_is_memory_and_is_left_as_it_was(tmp_path, command):
    app = make_checkout(tmp_path / "app", {})
    memory = remember(app)
    for ran in (app.ok(*command.split()), app.ok("--json", *command.split())):
        assert "no memory was found" not in ran.out + ran.err
    assert [file.name for file in memory.root.iterdir()] == ["MEMORY.md"]


def test_status_adds_up_and_keeps_each_stores_own(app):
    memory = remember(app)
    status = app.json("status")
    assert (status["root"], status["entries"], status["verdicts"]["broken"]) == (str(app.root), 5, 1)
    assert [(one["store"], one["entries"]) for one in status["stores"]] == [(str(app.root), 2), (str(memory.root), 3)]
    (finding,) = status["findings"]
    paste(app, hinted(finding["fix"]))
    assert memory.json("status")["initialised"]
    assert not app.json("status")["initialised"]


def test_search_ranks_and_limits_across_stores(app):
    memory = remember(app)
    results = app.json("search", "tunnel port")["results"]
    assert [result["store"] for result in results] == roots(memory, app)
    assert by_store(app.json("search", "tunnel port", "-n", 1, "--history")["results"]) == {
        str(memory.root): ["The tunnel uses port 2222"]
    }
    assert app.ok("search", "zeppelin").err.count("nothing found") == 1


def test_log_takes_the_newest_of_all_stores(app):
    memory = remember(app)
    assert f"note: {from_home(memory)}: there is no history yet" in app.ok("log").err
    memory.ok("init")
    log = app.json("log", "-n", 1)
    assert (list(by_store(log["commits"], "date")), log["more"]) == (roots(memory), True)
    assert list(by_store(app.json("log")["commits"], "date")) == roots(memory, app)


def test_a_target_is_answered_by_the_store_that_knows_it(app):
    nested, memory = nest(app), remember(app, "- AGENTS.md is out of date\n- Marta wants short reviews\n")
    targets = {
        "Marta": memory,
        "AGENTS.md": app,
        "bot/MEMORY.md:1": nested,
        str(memory.root / "MEMORY.md"): memory,
    }
    for target, store in targets.items():
        for command in ("blame", "verify"):
            found = app.json(command, target)
            assert (list(by_store(found["entries"])), found["findings"]) == (roots(store), [])


def test_the_name_of_a_nested_store_is_a_folder_to_verify_and_a_word_to_blame(app):
    nested = nest(app)
    nested.append("MEMORY.md", "- It restarts at 3 a.m.\n")
    assert len(app.json("verify", "bot")["entries"]) == 2
    assert by_store(app.json("blame", "bot")["entries"]) == {str(nested.root): ["The bot listens on port 9100"]}


def test_a_ref_and_a_revision_are_answered_by_the_store_that_knows_them(app):
    memory = remember(app)
    memory.ok("init")
    start = memory.head
    ref = memory.json("note", "vpn", "The office VPN drops at noon")["ref"]
    memory.ok("add", "The office VPN drops at noon", "--source", ref)
    expected = {str(memory.root): ["The office VPN drops at noon"]}
    assert by_store(app.json("diff", start)["entries"]) == expected
    assert by_store(app.json("source", ref, "--entries")["entries"]) == expected
    assert list(by_store(app.json("source", "office VPN")["sections"])) == roots(memory)
    assert list(by_store(app.json("log", "office VPN")["commits"], "date")) == roots(memory)


def test_a_target_that_no_store_knows_fails_as_in_one(app):
    alone = [app.run(*words) for words in (["blame", "zeppelin"], ["source", "zeppelin"], ["diff", "nowhere"])]
    remember(app).ok("init")
    assert [app.run(*words) for words in (["blame", "zeppelin"], ["source", "zeppelin"], ["diff", "nowhere"])] == alone


def test_the_error_of_the_store_that_knows_the_target_is_the_one_shown(app):
    memory = remember(app, "- Marta wants short reviews\n- Marta is away in May\n")
    assert f'error: {memory.root}: "Marta" matches 2 entries' in app.refused("blame", "Marta")


def test_a_store_that_fails_is_a_warning_and_fails_a_strict_run(app):
    memory = remember(app)
    memory.write({".memgit/config.toml": "layout = ["})
    ran = app.ok("list")
    assert "The linter" in ran.out
    assert f"warning: {from_home(memory)}: " in ran.err
    verified = app.json("verify")
    assert (by_store(verified["findings"], "level"), verified["ok"]) == ({str(memory.root): ["warning"]}, False)
    app.refused("verify", "--strict")
    assert f"hint: {memory.root}: " in app.refused("blame", "Marta")


def test_a_patch_is_of_one_store(app):
    memory = remember(app)
    memory.ok("init")
    memory.append("MEMORY.md", "- Tea is at four\n")
    app.append("AGENTS.md", "- Sign every tag\n")
    ran = app.ok("diff", "--patch")
    assert "Tea" not in ran.out
    app.write({"../change.patch": ran.out})
    app.git("apply", "--reverse", "../change.patch")
    assert app.read("AGENTS.md") == RULES
    assert "+- Tea is at four" in paste(app, hinted(ran.err))


def test_check_covers_a_nested_store(app):
    nested = nest(app)
    nested.append("MEMORY.md", "<<<<<<< ours\n- One\n=======\n- Two\n>>>>>>> theirs\n")
    ran = app.run("--json", "check")
    assert (ran.status, ran.json["ok"], list(by_store(ran.json["findings"], "code"))) == (1, False, roots(nested))
    assert "::error file=bot/MEMORY.md," in app.run("check", "--format", "github").out


def test_check_says_what_it_left_to_another_command(tmp_path):
    app = make_checkout(tmp_path / "app", {})
    remember(app)
    (finding,) = app.json("check")["findings"]
    assert finding["code"] == "not-checked"
    assert paste(app, hinted(finding["fix"])) == "no findings\n"


def test_a_file_of_questions_is_for_one_store(app, tmp_path):
    memory = remember(app)
    ran = app.ok("verify", "--questions", tmp_path / "questions.json")
    assert f"note: {from_home(memory)}: it was not verified" in ran.err
    assert "seed.sh" not in ran.out
