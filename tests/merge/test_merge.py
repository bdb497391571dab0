"""The merge of one file, and the driver that gives it to plain git."""

import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.api import Store, open_workspace
from memgit.formats.document import parse_document
from memgit.merge.files import FileMerger
from memgit.merge.sides import Keep, Three
from memgit.store.layouts import LAYOUTS
from memgit.sync.merge_driver import install_merge_driver, merge_for_git, uninstall_merge_driver
from tests.oracle import hermes_says
from tests.support import AEON_MEMORY, MEMORY, Sandbox

LOG = "memory/logs/2026-01-20.md"
ARCHIVE = "memory/logs/archive/2025-11.md"
HERMES = "memories/MEMORY.md"
USAGE = "skills/.usage.json"
TABLE = "## Runs\n| Date | What |\n|---|---|\n"
CONFLICT = object()


def merge(path, base, remote, local):
    """Return the merged file in the type it was given in, or CONFLICT."""
    conflicts = []
    rule = LAYOUTS["aeon"].rule_for(path) or LAYOUTS["hermes"].rule_for(path) or LAYOUTS["herd"].rule_for(path)
    versions = Three(base, remote, local).map(lambda text: text.encode() if isinstance(text, str) else text)
    merged = FileMerger(lambda conflict: conflicts.append(conflict) or Keep.LOCAL, os.environ).merge(
        path, rule, versions
    )
    if conflicts:
        return CONFLICT
    return merged if merged is None or isinstance(remote, bytes) else merged.decode()


ENTRIES = {
    "appends": ("- tea\n", "- tea\n- zsh\n", "- tea\n- vim\n", "- tea\n- zsh\n- vim\n"),
    "no final newline": ("- tea", "- tea\n- zsh", "- tea\n- vim", "- tea\n- zsh\n- vim"),
    "a last line of spaces": ("- tea\n \n", "- tea\n- zsh\n \n", "- tea\n- vim\n \n", "- tea\n- zsh\n- vim\n \n"),
    "a loose list": ("- tea\n", "- tea\n\n- zsh\n", "- tea\n\n- vim\n", "- tea\n\n- zsh\n\n- vim\n"),
    "paragraphs": ("Tea.\n", "Tea.\n\nShell.\n", "Tea.\n\nEditor.\n", "Tea.\n\nShell.\n\nEditor.\n"),
    "a new file": (None, "# T\n\n- zsh\n", "# T\n\n- vim\n", "# T\n\n- zsh\n- vim\n"),
    "one new heading": ("- a\n", "- a\n\n## N\n- zsh\n", "- a\n\n## N\n- vim\n", "- a\n\n## N\n- zsh\n- vim\n"),
    "a new section and an append": (
        "## A\n- a\n",
        "## A\n- a\n\n## N\n- zsh\n",
        "## A\n- a\n- vim\n",
        "## A\n- a\n- vim\n\n## N\n- zsh\n",
    ),
    "subsections of one name": (
        "# M\n",
        "# M\n## A\n### Notes\n- zsh\n",
        "# M\n## B\n### Notes\n- vim\n",
        "# M\n## A\n### Notes\n- zsh\n\n## B\n### Notes\n- vim\n",
    ),
    "a renamed heading": ("## A\n- tea\n", "## B\n- tea\n", "## A\n- tea\n- vim\n", "## B\n- tea\n- vim\n"),
    "a deleted section that gained an entry": (
        "## A\n- tea\n\n## B\n- zsh\n",
        "## A\n- tea\n",
        "## A\n- tea\n\n## B\n- zsh\n- vim\n",
        "## A\n- tea\n\n## B\n- vim\n",
    ),
    "a move and an edit": (
        "## A\n- Staging uses port 80\n- tea\n## B\n- zsh\n",
        "## A\n- tea\n## B\n- zsh\n- Staging uses port 80\n",
        "## A\n- Staging uses port 81\n- tea\n## B\n- zsh\n",
        "## A\n- tea\n## B\n- zsh\n- Staging uses port 81\n",
    ),
    "a move and a deletion": (
        "## A\n- tea\n## B\n- zsh\n",
        "## A\n## B\n- zsh\n- tea\n",
        "## A\n## B\n- zsh\n",
        "## A\n## B\n- zsh\n",
    ),
    "a new order": (
        "- a1\n- b2\n- c3\n",
        "- a1\n- b2\n- c3\n- vim\n",
        "- c3\n- b2\n- a1\n",
        "- c3\n- vim\n- b2\n- a1\n",
    ),
    "the same words in two sections": (
        "## A\n- a\n## B\n- b\n",
        "## A\n- a\n- vim\n## B\n- b\n",
        "## A\n- a\n## B\n- b\n* vim\n",
        "## A\n- a\n- vim\n## B\n- b\n* vim\n",
    ),
    "the same words under two headings of one title": (
        "## A\n### Notes\n- vim\n## B\n### Notes\n- vim\n",
        "## A\n### Notes\n## B\n### Notes\n- vim\n",
        "## A\n### Notes\n- vim\n## B\n### Notes\n- vim [source: pr:1]\n",
        "## A\n### Notes\n## B\n### Notes\n- vim [source: pr:1]\n",
    ),
    "the same words under a heading that one side renamed": (
        "## A\n- tea\n",
        "## B\n- tea\n- vim\n",
        "## A\n- tea\n- vim\n",
        "## B\n- tea\n- vim\n",
    ),
    "one fact with two sources": (
        "",
        "- vim [source: pr:1]\n",
        "- vim [source: pr:2]\n",
        "- vim [source: pr:1] [source: pr:2]\n",
    ),
    "an edit into what the other added": (
        "- The port is 80\n",
        "- The port is 80\n- The port is 81\n",
        "- The port is 81\n",
        "- The port is 81\n",
    ),
    "a new tag and a deletion": ("- tea\n- zsh\n", "- tea [source: pr:1]\n- zsh\n", "- zsh\n", "- zsh\n"),
    "children": (
        "- Tools\n  - git\n",
        "- Tools\n  - git\n  - zsh\n",
        "- Tools\n  - git\n  - vim\n",
        "- Tools\n  - git\n  - zsh\n  - vim\n",
    ),
    "rows": (TABLE, TABLE + "| 1 | zsh |\n", TABLE + "| 2 | vim |\n", TABLE + "| 1 | zsh |\n| 2 | vim |\n"),
    "a row and a paragraph": (
        TABLE + "| 1 | a |\n",
        TABLE + "| 1 | a |\n\nSee above.\n",
        TABLE + "| 1 | a |\n| 2 | vim |\n",
        TABLE + "| 1 | a |\n| 2 | vim |\n\nSee above.\n",
    ),
    "rows with the newest first": (
        TABLE + "| 2026-01-01 | a |\n",
        TABLE + "| 2026-01-02 | zsh |\n| 2026-01-01 | a |\n",
        TABLE + "| 2026-01-03 | vim |\n| 2026-01-01 | a |\n",
        TABLE + "| 2026-01-03 | vim |\n| 2026-01-02 | zsh |\n| 2026-01-01 | a |\n",
    ),
    "a deleted table that gained a row": (
        TABLE + "| 1 | a |\n",
        "## Runs\n",
        TABLE + "| 1 | a |\n| 2 | vim |\n",
        TABLE + "| 2 | vim |\n",
    ),
    "date lines": (*(f"# M\n*Last consolidated: 2026-01-{day}*\n" for day in (10, 19, 15, 19)),),
    "front matter": (
        "---\nname: a\nmodified: 2026-01-01\n---\n- tea\n",
        "---\nname: b\nmodified: 2026-01-03\n---\n- tea\n",
        "---\nname: a\nmodified: 2026-01-02\ntype: user\n---\n- tea\n",
        "---\nname: b\nmodified: 2026-01-03\ntype: user\n---\n- tea\n",
    ),
    "a deleted file that gained an entry": ("# T\n- tea\n", None, "# T\n- tea\n- vim\n", "# T\n- vim\n"),
    "a deleted file that lost an entry": ("# T\n- tea\n- zsh\n", None, "# T\n- tea\n", None),
    "two edits": ("- port: 80\n", "- port: 81\n", "- port: 82\n", CONFLICT),
    "two rewrites": (
        "- We deploy on Fridays\n",
        "- Never deploy without the release owner present\n",
        "- Each deploy waits for Monday and a green build\n",
        CONFLICT,
    ),
    "an edit and a deletion": ("- a\n- port: 80\n", "- a\n", "- a\n- port: 82\n", CONFLICT),
    "two edits to one wrapped entry": (
        "- The port is 80\n  and it is\n  on anvil\n",
        "- The port is 81\n  and it is\n  on anvil\n",
        "- The port is 80\n  and it is\n  on forge\n",
        CONFLICT,
    ),
    "two names": ("---\nname: a\n---\n", "---\nname: b\n---\n", "---\nname: c\n---\n", CONFLICT),
    "an unclosed fence that would swallow an entry": ("- a\n", "- a\n\n```\nx\n", "- a\n\n## N\n- vim\n", CONFLICT),
}

LOGS = {
    "a new file": (
        None,
        "# 2026-01-20\n\n### a\n- ok\n",
        "# 2026-01-20\n\n### b\n- ok\n",
        "# 2026-01-20\n\n### a\n- ok\n\n### b\n- ok\n",
    ),
    "bare bullets": (None, "# 2026-01-20\n\n- zsh\n", "# 2026-01-20\n\n- vim\n", "# 2026-01-20\n\n- zsh\n- vim\n"),
    "a line stays in its section": (
        "### a\n- 1\n",
        "### a\n- 1\n\n### b\n- 2\n",
        "### a\n- 1\n- 3\n",
        "### a\n- 1\n- 3\n\n### b\n- 2\n",
    ),
    "a shared section": (
        "",
        "### a\n- 1\n\n### b\n- 2\n",
        "### c\n- 3\n\n### a\n- 1\n",
        "### a\n- 1\n\n### b\n- 2\n\n### c\n- 3\n\n",
    ),
    "a shared subsection": (
        "",
        "## A\n### Result\n- ok\n",
        "## B\n### Result\n- ok\n",
        "## A\n### Result\n- ok\n\n## B\n### Result\n- ok\n",
    ),
    "a shared footer": (
        "",
        "### a\n- 1\n\n### a — under the hood\n- 3 calls\n",
        "### a\n- 2\n\n### a — under the hood\n- 3 calls\n",
        "### a\n- 1\n\n### a — under the hood\n- 3 calls\n\n### a\n- 2\n\n### a — under the hood\n- 3 calls\n",
    ),
    "no final newline": (
        "### a\n- 1",
        "### a\n- 1\n\n### b\n- 2",
        "### a\n- 1\n\n### c\n- 3",
        "### a\n- 1\n\n### b\n- 2\n\n### c\n- 3\n",
    ),
    "a correction and an append": (
        "### a\n- 1\n",
        "### a\n- one\n",
        "### a\n- 1\n\n### c\n- 3\n",
        "### a\n- one\n\n### c\n- 3\n",
    ),
    "two corrections": ("### a\n- 1\n", "### a\n- 2\n", "### a\n- 3\n", CONFLICT),
}


@pytest.mark.parametrize("name", ENTRIES)
def test_entries(name):
    *versions, expected = ENTRIES[name]
    assert merge(MEMORY, *versions) == expected


@pytest.mark.parametrize("name", LOGS)
def test_logs(name):
    *versions, expected = LOGS[name]
    assert merge(LOG, *versions) == expected


@pytest.mark.parametrize("path", [MEMORY, LOG])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_side_that_was_saved_another_way_keeps_that_way(path, codec):
    def saved(text):
        return text.replace("\n", "\r\n").encode(codec)

    merged = merge(path, "- thé\n".encode(), saved("- thé\n- zsh\n"), "- thé\n- vim\n".encode())
    assert merged == saved("- thé\n- zsh\n- vim\n")


def test_delimited_entries_keep_their_boundaries_for_hermes(box):
    merged = merge(HERMES, "tea\n§\nold", "tea\n§\nold\n§\nfirst line\nshared end", "tea\n§\nanother\nshared end")
    assert merged == "tea\n§\nfirst line\nshared end\n§\nanother\nshared end"
    box.write({HERMES: merged})
    script = (
        "from tools.memory_tool import MemoryStore\nstore = MemoryStore(2200, 1375)\nstore.load_from_disk()\n"
        "print(json.dumps([len(store.memory_entries), store.remove('memory', 'tea')['success']]))"
    )
    assert hermes_says(box, script) == [3, True]


def test_a_duplicate_keeps_the_earlier_date_and_new_evidence_the_later():
    stamped = "[2026-01-{:02}][env] Port 80".format
    assert merge(HERMES, "", stamped(9), stamped(5)) == stamped(5)
    assert merge(HERMES, stamped(1), stamped(5), stamped(9)) == stamped(9)


def test_archives_merge_by_day():
    first, second, third = (f"<!-- 2025-11-0{day}.md -->\n### a\n- {day}\n" for day in (1, 2, 3))
    late = first + "\n### late\n- x\n"
    assert merge(ARCHIVE, None, f"{first}\n{third}", f"{late}\n{second}") == f"{late}\n{second}\n{third}"


def test_a_drained_line_stays_out_of_the_queue():
    assert merge("episodes/.pending.md", "user\ta\n", "", "user\ta\nuser\tb\n") == "user\tb\n"


def test_records_merge_by_line():
    path = "commanders/a/agentcontext/memory/0-observations.jsonl"
    one, two, three = (f'{{"text": "cache was cold {n}"}}\n' for n in range(3))
    assert merge(path, one, two, one + three) == two + three


def test_state_merges_by_key_with_lists_as_sets_and_the_earlier_since():
    base = {"format": 1, "day": ["b", "x"], "gone": 1, "unread_since": "2026-01-09"}
    remote = {"format": 1, "day": ["b", "c"], "unread_since": "2026-01-05", "retry_since": "2026-01-07"}
    local = {**base, "day": ["a", "b", "x"], "unread_since": "2026-01-08", "retry_since": "2026-01-06", "new": 2}
    assert json.loads(merge(".memgit/flush.json", *map(json.dumps, (base, remote, local)))) == {
        "format": 1,
        "day": ["a", "b", "c"],
        "unread_since": "2026-01-05",
        "retry_since": "2026-01-06",
        "new": 2,
    }


def test_uses_of_a_skill_add_up_even_when_both_sides_wrote_the_same():
    def usage(count, day, **more):
        return json.dumps({"é": {"use_count": count, "last_used_at": f"2026-01-0{day}T09:00:00+00:00", **more}})

    assert json.loads(merge(USAGE, usage(3, 1), usage(5, 4, pinned=True), usage(4, 2))) == json.loads(
        usage(6, 4, pinned=True)
    )
    assert json.loads(merge(USAGE, usage(3, 1), usage(4, 2), usage(4, 2))) == json.loads(usage(5, 2))


@pytest.mark.parametrize(
    ("path", "versions"),
    [
        (USAGE, ("{}", '{"a": 1}', "{broken")),
        (".memgit/config.toml", ("#\n" * 9, "format = 1\n" + "#\n" * 9, "#\n" * 9 + "format = 1\n")),
        ("skills/a/run.sh", ("a\n", "a\nb\n", "a\nc\n")),
        ("skills/a/icon.png", (b"\0a", b"\0b", b"\0c")),
        ("skills/a/SKILL.md", ("Do a.\n", None, "Do a.\n\nThen b.\n")),
    ],
)
def test_what_has_no_safe_merge_is_a_conflict(path, versions):
    assert merge(path, *versions) is CONFLICT


FACTS = [f"{word} {word[::-1]}" for word in "amber birch cedar delta ember fjord grove heron ivory jolly".split()]
SHAPES = ["- {}\n", "\n{}\n\n", "| {} | |\n"]


@st.composite
def edited(draw, fresh):
    """Some of the first four facts in their order, with some of `fresh` put anywhere."""
    facts = [fact for fact in FACTS[:4] if draw(st.booleans())]
    for fact in draw(st.lists(st.sampled_from(fresh), unique=True)):
        facts.insert(draw(st.integers(0, len(facts))), fact)
    return facts


@given(edited(FACTS[4:8]), edited(FACTS[6:]), st.lists(st.sampled_from(SHAPES), min_size=10, max_size=10), st.data())
def test_a_merge_has_each_surviving_entry_once_in_its_place(remote, local, shapes, data):
    added = set()

    def spell(facts):
        cut = data.draw(st.integers(0, len(facts)))
        added.update((fact, "M" if n < cut else "More") for n, fact in enumerate(facts) if fact not in FACTS[:4])
        lines = [shapes[FACTS.index(fact)].format(fact) for fact in facts]
        return "".join(["# M\n\n", *lines[:cut], "\n## More\n", *lines[cut:]])

    merged = merge(MEMORY, spell(FACTS[:4]), spell(remote), spell(local))
    found = [(entry.text.strip("| "), entry.section) for entry in parse_document(MEMORY, merged.encode()).entries]
    assert sorted(fact for fact, _ in found if fact in FACTS[:4]) == sorted({*remote} & {*local} & {*FACTS[:4]})
    assert sorted(pair for pair in found if pair[0] not in FACTS[:4]) == sorted(added)


def diverge(store, ours, theirs):
    store.git("switch", "-qc", "side")
    store.commit(theirs)
    store.git("switch", "-q", "main")
    store.commit(ours)


def workspace(store):
    return open_workspace(Store(store.root))


@pytest.mark.parametrize("folder", ["", "an agent/[one]"])
@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_plain_git_keeps_a_row_from_each_branch(box, folder, verb):
    box.git("init", "-q")
    store = Sandbox(box.root / folder)
    store.commit({MEMORY: TABLE, LOG: ""})
    install_merge_driver(workspace(store))
    diverge(store, {MEMORY: TABLE + "| 1 | zsh |\n"}, {MEMORY: TABLE + "| 2 | vim |\n"})
    store.git(verb, "side")
    assert sorted(store.texts()) == ["| 1 | zsh |", "| 2 | vim |"]
    assert store.is_clean


def test_plain_git_gets_markers_around_the_dispute_alone(aeon):
    install_merge_driver(workspace(aeon))
    ours, theirs = (
        AEON_MEMORY.replace("4000", size) + added for size, added in (("3000", "- zsh\n"), ("5000", "- vim\n"))
    )
    diverge(aeon, {MEMORY: ours}, {MEMORY: theirs})
    aeon.git("merge", "side", check=False)
    line = "- Digests stay under {} characters\n".format
    marked = f"<<<<<<< ours\n{line(3000)}=======\n{line(5000)}>>>>>>> theirs\n"
    assert aeon.read() == AEON_MEMORY.replace(line(4000), marked) + "- zsh\n- vim\n"
    assert aeon.git("status", "--porcelain") == f"UU {MEMORY}"


def test_a_conflict_that_git_would_not_see_gets_markers_too():
    edits = ((80, "anvil"), (81, "anvil"), (80, "forge"))
    versions = [f"- The port is {port}\n  and it\n  is\n  on {host}\n".encode() for port, host in edits]
    skill = "skills/mail/SKILL.md"
    merged, is_clean, _ = merge_for_git(skill, LAYOUTS["hermes"].rule_for(skill), Three(*versions), os.environ)
    assert merged.startswith(b"<<<<<<< ours\n") and not is_clean


@pytest.mark.parametrize("has_python", [False, True])
def test_git_still_writes_markers_once_memgit_is_gone(aeon, tmp_path, monkeypatch, has_python):
    if has_python:
        (tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
        (tmp_path / "python").chmod(0o755)
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    install_merge_driver(workspace(aeon))
    diverge(aeon, {MEMORY: AEON_MEMORY + "- zsh\n"}, {MEMORY: AEON_MEMORY + "- vim\n"})
    aeon.git("merge", "side", check=False)
    assert aeon.read().endswith("<<<<<<< ours\n- zsh\n=======\n- vim\n>>>>>>> theirs\n")


def test_uninstalling_the_driver_leaves_the_clone_as_it_was(aeon):
    aeon.write({".git/info/attributes": "*.png binary"})
    config = aeon.read(".git/config")
    assert install_merge_driver(workspace(aeon))
    assert not install_merge_driver(workspace(aeon))
    assert aeon.is_clean
    assert uninstall_merge_driver(workspace(aeon))
    assert (aeon.read(".git/info/attributes"), aeon.read(".git/config")) == ("*.png binary", config)
    assert not uninstall_merge_driver(workspace(aeon))
