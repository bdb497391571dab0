import shutil

import pytest

from tests.projects.checkouts import from_home
from tests.projects.homes import claude_store, note, repository
from tests.support import TOKEN, Sandbox

DEPLOY_LINE = "- [Deploy](deploy.md) — how it ships\n"
OURS = {
    "MEMORY.md": f"# Memory\n\n{DEPLOY_LINE}",
    "deploy.md": note("deploy", "Deploys go out on Tuesdays."),
}
THEIRS = {
    "MEMORY.md": "# Old index\n\n- [Mail](mail.md) — the relay\n- Tests run with make\n",
    "mail.md": note("mail", "The relay drops large attachments.\n\nIt retries for an hour."),
}


@pytest.fixture
def new(home, tmp_path):
    store = claude_store(home, repository(tmp_path / "new").root, OURS)
    store.ok("init")
    return store


@pytest.fixture
def old(home, tmp_path):
    return claude_store(home, tmp_path / "old", THEIRS)


def merge(old, new, *options, status=0):
    ran = Sandbox(old.root.parents[3]).run("--json", "projects", "merge", old.root, new.root, *options)
    assert ran.status == status, ran.out + ran.err
    return ran.json


def files(store):
    return {file.name: file.read_bytes().decode() for file in store.root.glob("*.md")}


def row(store):
    (found,) = [other for other in store.json("projects")["projects"] if other["root"] == str(store.root)]
    return found


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def test_notes_arrive_with_their_lines_and_undo_takes_them_back(old, new):
    before = old.state(), new.state()
    assert merge(old, new, "--dry-run")["changes"][0]["commit"] is None
    assert (old.state(), new.state()) == before

    result = merge(old, new)
    index = OURS["MEMORY.md"] + "- [Mail](mail.md) — the relay\n- Tests run with make\n"
    assert files(new) == {**OURS, "mail.md": THEIRS["mail.md"], "MEMORY.md": index}
    assert new.ops() == ["init", "import"] and new.is_clean
    assert old.state() == before[0] and not (old.root / ".git").exists()
    assert row(old)["merged_into"] == str(new.root)
    new.ok("check", "--range", "HEAD")

    new.ok("undo", result["run"])
    assert new.state()[0] == before[1][0]
    assert row(old)["merged_into"] is None
    merge(old, new)
    assert files(new)["MEMORY.md"] == index


def test_undo_takes_back_a_note_that_has_no_entries(old, new):
    old.write({"mail.md": "<!-- to be written -->\n\n---\n"})
    new.ok("undo", merge(old, new)["run"])
    assert files(new) == OURS


def test_a_repeat_does_nothing_and_brings_back_nothing(old, new):
    merge(old, new)
    new.ok("forget", "Tests run with make")
    new.commit({"mail.md": None})
    before = new.state()
    assert merge(old, new)["changes"] == []
    assert new.state() == before


def test_a_repeat_takes_only_what_the_stranded_store_has_gained(old, new):
    merge(old, new)
    new.commit({"mail.md": note("mail", "It retries for an hour.")})
    old.append("mail.md", "\nBounces go to the helpdesk.\n")
    old.append("MEMORY.md", "- Lint runs first\n")
    assert row(old)["merged_into"] is None and codes(row(old))[0] == "stranded"
    merge(old, new)
    assert files(new)["mail.md"] == note("mail", "It retries for an hour.\n\nBounces go to the helpdesk.")
    assert files(new)["MEMORY.md"].endswith("- Tests run with make\n- Lint runs first\n")


def test_a_forgotten_note_does_not_return_because_it_grew(old, new):
    merge(old, new)
    new.commit({"mail.md": None})
    old.append("mail.md", "\nBounces go to the helpdesk.\n")
    assert "left-out" in codes(merge(old, new))
    assert "mail.md" not in files(new)


@pytest.mark.parametrize("name", ["deploy", "Deploy"])
def test_namesakes_that_differ_are_both_kept_and_links_follow(old, new, name):
    old.write({f"{name}.md": note("deploy", "Deploys go out on Fridays.")})
    old.append("MEMORY.md", DEPLOY_LINE.replace("deploy.md", f"{name}.md"))
    old.append("mail.md", f"\nSee [[deploy|shipping]], [this]({name}.md), `[[deploy]]` and docs/deploy.md.\n")
    assert "kept-both" in codes(merge(old, new))
    merged = files(new)
    assert merged["deploy.md"] == OURS["deploy.md"]
    assert merged["deploy-2.md"] == note("deploy-2", "Deploys go out on Fridays.")
    assert DEPLOY_LINE in merged["MEMORY.md"] and DEPLOY_LINE.replace(".md", "-2.md") in merged["MEMORY.md"]
    assert merged["mail.md"].endswith("[[deploy-2|shipping]], [this](deploy-2.md), `[[deploy]]` and docs/deploy.md.\n")


def test_a_namesake_in_a_subfolder_is_relinked_from_everywhere(old, new):
    new.commit({"plans/deploy.md": "Ship in May.\n"})
    old.write({"plans/deploy.md": "Ship in June.\n", "plans/next.md": "After [that](deploy.md).\n"})
    old.append("MEMORY.md", "- [Plan](plans/deploy.md)\n")
    merge(old, new)
    assert new.read("plans/next.md") == "After [that](deploy-2.md).\n"
    assert new.read("MEMORY.md").endswith("- [Plan](plans/deploy-2.md)\n")


def test_an_older_copy_adds_nothing_that_was_let_go(old, new):
    merge(old, new)
    copy = claude_store(old.root.parents[3], "/work/copy", files(new))
    new.ok("forget", "It retries for an hour")
    new.ok("edit", "Tests run with make", "Tests run with just")
    before = files(new)
    assert "left-out" in codes(merge(copy, new))
    assert files(new) == before
    assert row(copy)["merged_into"] == str(new.root)


def test_an_older_version_of_a_note_is_not_kept_beside_the_newer(new, home):
    copy = claude_store(home, "/work/copy", OURS)
    newer = {"MEMORY.md": "- [Deploy](deploy.md) — Fridays\n", "deploy.md": note("deploy", "Fridays now.", "Newer")}
    new.commit(newer)
    merge(copy, new)
    assert files(new) == newer


def test_retractions_hold_in_both_directions(old, new):
    new.ok("add", "It retries for an hour.")
    new.ok("forget", "It retries for an hour", "--retract")
    old.ok("init")
    old.ok("forget", "Tests run with make", "--retract")
    merge(old, new)
    assert "retries" not in files(new)["mail.md"]
    assert "Tests run with make" in new.read(".memgit/retracted.json")


@pytest.mark.parametrize("path", ["mail.md", "MEMORY.md"])
def test_a_secret_holds_back_its_note_and_line_until_it_is_out(old, new, path):
    old.write({path: THEIRS[path].replace("relay", f"relay {TOKEN}", 1)})
    result = merge(old, new, status=1)
    assert TOKEN not in str(result) + new.git("log", "-p")
    assert files(new) == {**OURS, "MEMORY.md": OURS["MEMORY.md"] + "- Tests run with make\n"}
    assert row(old)["merged_into"] is None
    old.write(THEIRS)
    merge(old, new)
    assert files(new)["mail.md"] == THEIRS["mail.md"] and "(mail.md)" in files(new)["MEMORY.md"]


def test_lines_in_no_section_go_below_our_sections(old, new):
    ours = f"# Memory\n\n## Work\n\n{DEPLOY_LINE}\n## People\n\n- Ana reviews\n"
    new.commit({"MEMORY.md": ours})
    old.append("MEMORY.md", "\n## People\n\n- Ana reviews\n- Bo signs\n\n## Tools\n\n- The editor is Helix\n")
    merge(old, new)
    index = files(new)["MEMORY.md"]
    assert index.startswith(ours + "- Bo signs\n")
    assert "## Other memories\n\n- [Mail]" in index and "## Tools\n\n- The editor is Helix\n" in index


def test_logs_come_too_and_other_files_are_named(old, new):
    old.write(
        {
            "logs/2026-01-05.md": "## relay\n- Tried it\n",
            "plans/big.txt": "Later\n",
            "tokyo.md": "配送は火曜日に行います。\n".encode("shift_jis"),
        }
    )
    old.append(
        "MEMORY.md", "- The relay was tried [source: logs/2026-01-05#relay]\n- Lost [source: logs/2020-01-01#a]\n"
    )
    messages = "\n".join(finding["message"] for finding in merge(old, new)["findings"])
    assert new.read("logs/2026-01-05.md") == "## relay\n- Tried it\n"
    assert "plans/big.txt" in messages and "not UTF-8" in messages


def test_the_output_says_where_the_history_stays(old, new):
    old.ok("init")
    ran = new.ok("projects", "merge", old.root)
    assert f"memgit -C {from_home(old)} log" in ran.err
    assert old.head[:12] in new.trailers("Memory-Reason")[0]


@pytest.mark.parametrize("before", [[], ["--"]])
def test_a_store_goes_by_its_name_although_that_starts_with_a_dash(old, new, before):
    new.ok("projects", "merge", *before, old.root.parent.name, new.root.parent.name)
    assert "mail.md" in files(new)


def test_a_renamed_project_gets_its_store_made(old, home, tmp_path):
    project = repository(tmp_path / "renamed")
    before = sorted(home.rglob("*"))
    project.ok("projects", "merge", tmp_path / "old", "--dry-run")
    assert sorted(home.rglob("*")) == before
    result = project.json("projects", "merge", tmp_path / "old")
    made = claude_store(home, project.root, {})
    assert result["into"] == str(made.root) and files(made) == THEIRS
    assert made.ops() == ["init", "import"] and project.is_clean


def test_a_worktrees_store_goes_to_its_repository_unless_you_stand_in_another(new, home, tmp_path):
    Sandbox(tmp_path / "new").git("worktree", "add", "-q", tmp_path / "fix")
    claude_store(home, tmp_path / "fix", THEIRS)
    assert "no telling" in repository(tmp_path / "other").refused("projects", "merge", tmp_path / "fix", status=2)
    Sandbox(home).ok("projects", "merge", tmp_path / "fix")
    assert "mail.md" in files(new)


def test_what_cannot_be_merged_is_refused(old, new, hermes, tmp_path):
    assert "both are the store" in new.refused("projects", "merge", new.root, new.root)
    assert "no Claude Code memory" in new.refused("projects", "merge", tmp_path / "nothing")
    assert "neither a store nor" in new.refused("projects", "merge", old.root, tmp_path / "nothing")
    assert "neither a store nor" in new.refused("projects", "merge", old.root, old.root.parents[1] / "-typo")
    assert "hermes layout" in hermes.refused("projects", "merge", old.root, hermes.root)


def test_memory_is_not_committed_into_dotfiles_unasked(old, new, home, tmp_path):
    shutil.rmtree(new.root)
    dotfiles = Sandbox(home)
    dotfiles.git("init", "-q")
    assert "not committed unasked" in dotfiles.refused("projects", "merge", old.root, tmp_path / "new")
