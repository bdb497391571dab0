import pytest

from tests.support import MEMORY, Sandbox


@pytest.mark.parametrize(
    ("layout", "files"),
    [
        ("aeon", ["memory/MEMORY.md"]),
        ("hermes", ["memories/MEMORY.md", "SOUL.md"]),
        ("hermes", ["config.yaml", "auth.json"]),
        ("recall", ["memories/MEMORY.md", "memories/MEMORY-INDEX.md"]),
        ("herd", ["commanders/ada/COMMANDER.md"]),
        ("openclaw", ["MEMORY.md", "memory/2026-01-05.md"]),
        ("plain", ["MEMORY.md"]),
        ("plain", []),
    ],
)
def test_layouts_are_detected_without_init(box, layout, files):
    box.write(dict.fromkeys(files, ""))
    assert box.json("status")["layout"] == layout


def test_claude_code_is_known_by_its_place_or_its_front_matter(tmp_path, box):
    assert Sandbox(tmp_path / "projects/-home-me-app/memory").json("status")["layout"] == "claude-code"
    box.write({"MEMORY.md": "- [Me](me.md)\n", "me.md": "---\nname: me\nmetadata:\n  type: user\n---\nHi\n"})
    assert box.json("status")["layout"] == "claude-code"


def test_init_adopts_the_files_in_one_commit_and_can_be_repeated(box):
    box.write({MEMORY: "- A fact\n", "memory/cron-state.json": "{}", "memory/topics/.env": "x"})
    box.ok("init")
    assert box.git("ls-files").split() == [".memgit/config.toml", MEMORY]
    assert "already initialised" in box.ok("init").out
    assert box.ops() == ["init"]


def test_init_joins_an_enclosing_repository_and_leaves_its_set_up_alone(box):
    box.git("init", "-q")
    box.commit({".gitignore": "*.pyc\n"})
    box.write({"agent/memory/MEMORY.md": "- A fact\n", ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    box.ok("--root", "agent", "init")
    box.ok("add", "Second fact", "-C", "agent")
    assert not (box.root / "agent/.git").exists()
    assert (box.read(".gitignore"), box.read(".git/hooks/pre-commit")) == ("*.pyc\n", "#!/bin/sh\nexit 1\n")
    assert box.git("show", "HEAD:agent/memory/MEMORY.md") == "- A fact\n- Second fact"
    assert box.is_clean


def test_init_dry_run_creates_nothing(box):
    box.write({MEMORY: "- A fact\n"})
    assert box.json("init", "--dry-run")["changes"][0]["commit"] is None
    assert [file.name for file in box.root.iterdir()] == ["memory"]


KEYS = [".env", "auth.json", "config.yaml", "sessions/a.jsonl", "profiles/b/.env", "skills/mail/.env", "state.db"]


@pytest.mark.parametrize("folder", [".", "dot files/hermes"])
def test_a_careless_add_in_a_hermes_home_picks_up_no_keys(box, folder):
    box.git("init", "-q")
    home = Sandbox(box.root / folder)
    home.write({**dict.fromkeys(KEYS, "a: b"), "memories/MEMORY.md": "A fact", "skills/mail/SKILL.md": "Mail"})
    home.ok("init")
    home.write({"memories/USER.md": "New", "skills/a/b/run.sh": ""})
    home.git("add", "-A")
    tracked = [".memgit/config.toml", "memories/MEMORY.md", "memories/USER.md", "skills/a/b/run.sh"]
    assert home.git("ls-files").split() == [*tracked, "skills/mail/SKILL.md"]


def test_a_writer_restores_the_exclusions_in_a_clone(hermes, tmp_path):
    clone = hermes.clone(tmp_path / "clone")
    clone.write({".env": "KEY=value"})
    clone.ok("add", "A fact")
    assert clone.is_clean


def test_init_warns_of_keys_that_are_tracked_already(box):
    box.git("init", "-q")
    box.commit({"memories/MEMORY.md": "A fact", ".env": "KEY=value"})
    assert ".env" in box.ok("init").err


def test_commands_find_the_store_from_a_folder_inside_it(aeon):
    assert Sandbox(aeon.root / "memory/logs").json("status")["root"] == str(aeon.root)


def test_a_writer_without_a_repository_says_to_run_init(box):
    box.write({MEMORY: "- A fact\n"})
    assert "memgit init" in box.refused("add", "Another")
    assert box.texts() == ["A fact"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("format = 2", "format 2"),
        ("layout = 'nope'", "layout must be"),
        ("[flush]\nmax_idle = 3", "flush.max_idle is not a setting"),
        ("[flush]\nmax_idle_days = 'x'", "must be a number"),
        ("[[flush.tables]]\ninto = 'X'", "flush.tables"),
        ("= oops", "not valid TOML"),
    ],
)
def test_bad_settings_are_refused_by_name(aeon, config, cause):
    aeon.write({".memgit/config.toml": config})
    assert cause in aeon.refused("add", "A fact")


def test_a_hermes_home_shared_with_other_work_hides_only_its_keys(box):
    box.git("init", "-q")
    box.commit({"src/app.py": ""})
    box.write({**dict.fromkeys([*KEYS, "skills/mail/Server.PEM"], "a: b"), "memories/MEMORY.md": "A fact"})
    box.ok("init")
    box.write({"src/new.py": ""})
    assert box.git("status", "--porcelain") == "?? src/new.py"


def test_a_new_file_that_git_ignores_is_refused_unless_a_setting_allows_it(aeon):
    aeon.commit({".gitignore": "logs/\n"})
    assert "git ignores" in aeon.refused("note", "deploy", "done")
    aeon.write({".memgit/config.toml": "[gate]\ncommit_ignored = true\n"})
    aeon.ok("note", "deploy", "done")
    assert aeon.git("ls-files", "memory/logs") == "memory/logs/2026-01-20.md"


PROFILE_KEYS = [".env", "auth.json", "config.yaml", "state.db", "mcp-tokens/a", "home/.config/gh/hosts.yml"]
PROFILE_KEYS += ["skills/mail/.env", "sessions/a.jsonl"]
WORK_MEMORY = "profiles/work/memories/MEMORY.md"


def added_by_git(home):
    """Fill two profiles and the home with keys and with new memory, and return what `git add -A` takes."""
    for folder in ("", "profiles/work/", "profiles/new/"):
        home.write({folder + name: "a: b" for name in PROFILE_KEYS if folder or not name.startswith("home/")})
    home.write({"profiles/work/memories/USER.md": "New", "profiles/new/SOUL.md": "New"})
    home.git("add", "-A")
    return home.git("diff", "--cached", "--name-only", "--relative").split()


@pytest.mark.parametrize("folder", [".", "dot files/hermes"])
def test_profiles_that_the_owner_backs_up_stay_trackable_without_their_keys(box, folder):
    box.git("init", "-q")
    home = Sandbox(box.root / folder)
    home.commit({"memories/MEMORY.md": "A fact", WORK_MEMORY: "Another"})
    assert home.ok("init", "--layout", "hermes").err == ""
    assert added_by_git(home) == ["profiles/new/SOUL.md", "profiles/work/memories/USER.md"]


@pytest.mark.parametrize("released", ["/.env\n/.env.*\n/sessions/\n/profiles/\n", "/**\n!/memories/\n"])
def test_a_writer_opens_the_profiles_that_a_released_block_shut(hermes, released):
    hermes.write({WORK_MEMORY: "Another"})
    hermes.git("add", "-f", WORK_MEMORY)
    hermes.commit()
    block = f"# memgit: keeps the keys in / out of git\n{released}# memgit: end of /\n"
    hermes.write({".git/info/exclude": f"*.draft\n{block}", "profiles/work/a.draft": ""})
    hermes.ok("add", "A fact")
    assert added_by_git(hermes) == ["profiles/new/SOUL.md", "profiles/work/memories/USER.md"]


def test_tracking_one_folder_later_opens_only_that_folder(hermes):
    hermes.write({"my plans/a.md": ""})
    hermes.git("add", "-f", "my plans/a.md")
    hermes.commit()
    hermes.ok("add", "A fact")
    hermes.write(dict.fromkeys(["my plans/b.md", "my plans/.env", "gateway.json", "memories/a.bin", WORK_MEMORY], ""))
    assert hermes.git("status", "--porcelain") == '?? "my plans/b.md"'


def test_transcripts_stay_trackable_where_the_owner_tracks_them_and_key_folders_do_not(box):
    box.git("init", "-q")
    box.commit(dict.fromkeys(["memories/MEMORY.md", "sessions/a", "profiles/work/logs/a", "auth/a"], "A"))
    assert "auth/a" in box.ok("init", "--layout", "hermes").err
    box.write(dict.fromkeys(["sessions/b", "profiles/work/logs/b", "auth/b", "logs/b"], "B"))
    assert box.git("status", "--porcelain").split("\n") == ["?? profiles/work/logs/b", "?? sessions/b"]
