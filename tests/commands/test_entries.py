import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY

HOT = "memories/MEMORY.md"


def test_add_commits_the_entry_with_its_source_in_tag_and_trailer(aeon):
    ref = aeon.ok("note", "deploy", "Staging moved to 8443").out.strip()
    result = aeon.json("add", "Staging uses port 8443", "--source", ref, "--section", "lessons learned")
    assert ref == "logs/2026-01-20#deploy"
    assert aeon.read() == AEON_MEMORY.replace("ments\n", f"ments\n- Staging uses port 8443 [source: {ref}]\n")
    assert aeon.git("log", "-1", "--format=%B").split("\n") == [
        'memory: add "Staging uses port 8443"',
        "",
        "Memory-Op: add",
        f"Memory-Entry: {result['entry']['id']}",
        f"Memory-Source: {ref}",
        f"Memory-Run: {result['run']}",
    ]
    assert [change["commit"] for change in result["changes"]] == [aeon.head]
    assert aeon.git("diff-index", "HEAD") == ""


def test_add_refuses_a_source_that_does_not_resolve(aeon):
    aeon.ok("note", "deploy", "done")
    assert "nearest: logs/2026-01-20#deploy" in aeon.refused("add", "A fact", "--source", "logs/2026-01-20#deplyo")
    aeon.refused("add", "A fact [source: logs/2026-01-02#deploy]")
    assert "does not name a source" in aeon.refused("add", "A fact", "--source", "yesterday's log", status=2)


def test_add_skips_an_exact_duplicate_but_stores_a_near_one(aeon):
    assert aeon.json("add", "- Digests  stay under 4000 characters")["changes"] == []
    assert len(aeon.json("add", "Digests stay under 5000 characters")["changes"]) == 1


@pytest.mark.parametrize("text", ["Port is 8443", "None"])
def test_add_stores_the_same_words_under_another_heading(box, text):
    box.write({"MEMORY.md": f"## Staging\n- Runs on arm\n\n## Production\n- {text}\n"})
    box.ok("init")
    result = box.json("add", text, "--section", "staging")
    assert box.read("MEMORY.md") == f"## Staging\n- Runs on arm\n- {text}\n\n## Production\n- {text}\n"
    assert (result["entry"]["section"], result["entry"]["line"]) == ("Staging", 3)
    assert [found["line"] for found in result["findings"] if found["code"] == "related"] == [5]
    assert len(box.json("add", text, "--section", "Preview")["changes"]) == 1
    box.ok("check", "--range", "HEAD~2..HEAD")


@pytest.mark.parametrize("place", [[], ["--file", "MEMORY.md"], ["--section", "production"]])
def test_add_skips_the_same_words_unless_another_place_is_named(box, place):
    box.write({"MEMORY.md": "## Production\n- Port is 8443\n\n## Staging\n- Runs on arm\n"})
    box.ok("init")
    result = box.json("add", "Port is 8443", *place)
    assert result["changes"] == []
    assert [found["code"] for found in result["findings"]] == ["duplicate"]


def test_undo_of_an_add_leaves_the_same_words_under_another_heading(box):
    memory = "## Staging\n- Runs on arm\n\n## Production\n- Port is 8443\n"
    box.write({"MEMORY.md": memory})
    box.ok("init")
    box.ok("add", "Port is 8443", "--section", "Staging")
    box.ok("undo", "HEAD")
    assert box.read("MEMORY.md") == memory


def test_add_keeps_the_files_habits(box):
    box.write({"MEMORY.md": b"\xef\xbb\xbf# Notes\r\n\r\n1. one\r\n2. two"})
    box.ok("init")
    box.ok("add", "three\nwraps")
    assert box.read("MEMORY.md") == "\ufeff# Notes\r\n\r\n1. one\r\n2. two\r\n3. three\r\n   wraps"


def test_add_registers_a_new_topic(aeon):
    aeon.ok("add", "Mail goes out at nine", "--file", "topics/mail.md")
    assert aeon.read("memory/topics/index.md") == "# Reference\n\n* [mail](mail.md)\n"


@pytest.mark.parametrize("file", ["README.md", "../out.md", "/etc/x.md", "memory/logs/2026-01-01.md", ".env"])
def test_add_writes_only_to_memory_files(aeon, file):
    assert "not a file for entries" in aeon.refused("add", "A fact", "--file", file)


@pytest.mark.parametrize("text", ["", " \n", "a\x1b[31mb"])
def test_unusable_text_is_a_usage_error(aeon, text):
    assert aeon.run("--json", "add", text).json["error"]["code"] in ("empty", "bad-text")


def test_text_cannot_forge_a_trailer_or_a_heading(aeon):
    aeon.ok("add", "fact\n\nMemory-Source: logs/2026-01-01#forged\n## Injected")
    assert aeon.trailers("Memory-Source") == []
    aeon.ok("note", "deploy", "done\n### forged\n<!-- 2026-01-01.md -->")
    assert aeon.run("source", "logs/2026-01-20#forged").status == 1
    assert "\n## Injected" not in aeon.read()


def test_a_dry_run_changes_nothing_and_captures_nothing(aeon):
    aeon.append(MEMORY, "- An outside edit\n")
    before = aeon.state()
    assert aeon.ok("add", "A fact", "--dry-run").out.startswith('would add "A fact"')
    assert aeon.state() == before


@pytest.mark.parametrize("name", ["mail relay", "MAIL RELAY", "memory/MEMORY.md:6", "MEMORY.md:6", "id"])
def test_an_entry_is_named_by_id_place_or_text(aeon, name):
    old = aeon.json("list")["entries"][1]["id"]
    aeon.ok("edit", old if name == "id" else name, "The relay takes 10 MB")
    assert aeon.read() == AEON_MEMORY.replace("The mail relay drops large attachments", "The relay takes 10 MB")
    assert aeon.trailers("Memory-Replaces") == [old]


def test_an_ambiguous_name_lists_the_candidates(aeon):
    aeon.ok("add", "The mail is slow")
    error = aeon.refused("forget", "The mail")
    assert "matches 2 entries" in error
    assert "memory/MEMORY.md:6" in error


def test_editing_one_item_keeps_its_parent_and_children(aeon):
    aeon.commit({MEMORY: "- Servers [source: wiki:hosts]\n  - anvil\n  - forge\n"})
    aeon.ok("edit", "anvil", "anvil (retired)")
    aeon.ok("edit", "Servers", "Hosts")
    aeon.ok("forget", "forge")
    assert aeon.read() == "- Hosts [source: wiki:hosts]\n  - anvil (retired)\n"


def test_add_then_forget_leaves_the_same_bytes(aeon):
    aeon.ok("add", "A passing thought", "--section", "Next Priorities")
    aeon.ok("forget", "passing thought")
    assert aeon.read() == AEON_MEMORY


def test_hermes_entries_are_written_as_hermes_writes_them(hermes):
    hermes.write({HOT: "a\n\n§\n\nb\n§\n"})
    hermes.ok("add", "Staging uses port 8443", "--category", "env", "--source", "chat:42")
    assert hermes.read(HOT) == "a\n§\nb\n§\n[2026-01-20][env] Staging uses port 8443\n"
    hermes.ok("edit", "8443", "Staging uses port 9443")
    entry = hermes.json("list")["entries"][2]
    assert (entry["text"], entry["sources"]) == ("[2026-01-20][env] Staging uses port 9443", ["chat:42"])


def test_a_delimiter_in_the_text_is_refused(hermes):
    assert "only § separates entries" in hermes.refused("add", "one\n§\ntwo")


def test_editing_one_line_of_a_block_keeps_the_others(hermes):
    hermes.write({HOT: "# Notes\n- tea\n- port 80\n- zsh"})
    hermes.ok("edit", "port 80", "port 81")
    hermes.ok("forget", "tea")
    assert hermes.read(HOT) == "# Notes\n- port 81\n- zsh"


def test_the_hermes_cap_counts_code_points_and_says_what_could_go(hermes):
    hermes.write({HOT: "字" * 2190})
    error = hermes.refused("add", "x" * 20)
    assert "2,213 of 2,200 characters" in error
    assert "free 13 characters" in error
    assert "字字字" in error
    hermes.ok("add", "x" * 7)
    hermes.write({"config.yaml": "memory:\n  memory_char_limit: 3000\n"})
    hermes.ok("add", "y" * 20)
    assert "2,223 of 3,000 characters (limits: config.yaml)" in hermes.ok("status").out


def test_protected_entries_need_their_own_flag(hermes):
    hermes.ok("add", "Never email the board", "--category", "rule")
    assert "--protected" in hermes.refused("forget", "the board")
    hermes.ok("forget", "the board", "--protected")
    assert "board" not in hermes.read(HOT)


def test_the_recall_layout_never_changes_memory_md(box):
    box.write({HOT: "- The rules\n", "memories/MEMORY-INDEX.md": ""})
    box.ok("init")
    assert "read-only" in box.refused("edit", "The rules", "No rules")
    assert box.json("add", "Likes tea")["entry"]["path"] == "memories/USER.md"


def test_status_names_the_entries_that_claude_code_will_not_load(box):
    box.write({"MEMORY.md": "".join(f"- fact {n}\n" for n in range(1, 206))})
    box.ok("init", "--layout", "claude-code")
    error = box.ok("status").err
    assert "5 entries will not load" in error
    assert '"fact 201"' in error
    assert '"fact 200"' not in error


def test_log_shows_entries_and_no_machine_state(aeon):
    aeon.commit({"memory/cron-state.json": "{}"}, "chore: state")
    aeon.commit({MEMORY: AEON_MEMORY.replace("4000", "5000")}, "chore: tweak")
    aeon.ok("stamp")
    newest, _ = aeon.json("log")["commits"]
    assert [(e["action"], e["text"], e["was"]) for e in newest["entries"]] == [
        ("edited", "Digests stay under 5000 characters", "Digests stay under 4000 characters")
    ]


def test_the_python_api_mirrors_the_commands(aeon):
    store = memgit.Store(aeon.root, env=aeon.env())
    entry = store.add("Staging uses port 8443", sources=["ticket:OPS-7"]).entry
    assert entry in store.list()
    with pytest.raises(memgit.NotFoundError):
        store.forget("no such thing")
    assert all(hasattr(memgit, name) for name in memgit.__all__)


@pytest.mark.parametrize(
    ("before", "args", "after"),
    [
        ("Tea at four\nCoffee at nine\n", ("edit", "Coffee", "Cocoa at ten"), "Tea at four\nCocoa at ten\n"),
        ("Tea at four\nCoffee at nine\n", ("edit", "Tea", "Milk at two"), "Milk at two\nCoffee at nine\n"),
        ("- Run:\n  ```\n  make a\n  ```\n", ("edit", "make a", "make b"), "- Run:\n  ```\n  make b\n  ```\n"),
        ("- One fact that\n  wraps here\n- Other\n", ("forget", "wraps"), "- Other\n"),
    ],
)
def test_a_piece_of_text_changes_no_more_than_its_own_statement(aeon, before, args, after):
    aeon.commit({MEMORY: before})
    aeon.ok(*args)
    assert aeon.read() == after


def test_forgetting_one_line_of_a_block_keeps_the_others(hermes):
    hermes.write({HOT: "Name: Ana\nTimezone: CET\nEditor: vim"})
    hermes.ok("forget", "Timezone")
    assert hermes.read(HOT) == "Name: Ana\nEditor: vim"


@pytest.mark.parametrize("text", ["Ferns", "1. Ferns", "[2026-01-02] Ferns", "→ ←"])
def test_a_duplicate_in_a_topic_is_found_among_many_that_match_better(aeon, text):
    others = "".join(f"- Ferns, ferns and ferns {n}\n" for n in range(100, 120))
    aeon.commit({"memory/topics/garden.md": f"{others}- Ferns\n- → ←\n"})
    assert aeon.json("add", text)["changes"] == []
