"""`[[files]]`: the files that a store names for itself."""

import re

import pytest

from tests.support import MEMORY, PROJECT, TOKEN

CONFIG = ".memgit/config.toml"
CORE = "brain/CORE.md"
MANUAL = (PROJECT / "docs/reference/layouts.md").read_text()
FIVE_LINES = re.search(r'title="config.toml"\n(.*?)```', MANUAL, re.DOTALL)[1]


def rule(glob, role, more=""):
    return f'[[files]]\nglob = "{glob}"\nrole = "{role}"\n{more}\n'


@pytest.fixture
def unknown_host(box):
    box.git("init", "-q")
    box.commit({CONFIG: FIVE_LINES, CORE: "# Core\n\n- Backups run at night\n", "MEMORY.md": "- Not ours\n"})
    return box


def test_an_unknown_host_works_from_the_five_lines_of_the_manual(unknown_host):
    store = unknown_host
    assert len(FIVE_LINES.splitlines()) == 5
    assert [(budget["path"], budget["limit"]) for budget in store.json("status")["budgets"]] == [(CORE, 4000)]
    store.ok("add", "Staging uses port 8443")
    store.ok("edit", "8443", "Staging uses port 9443")
    assert [step["op"] for step in store.json("blame", "9443")["entries"][0]["history"]] == ["edit", "add"]
    store.ok("undo", "9443")
    assert store.texts() == ["Backups run at night", "Staging uses port 8443"]
    assert len(store.json("verify")["entries"]) == 2 and store.json("check")["findings"] == []
    store.ok("flush")
    store.ok("gc")
    assert store.is_clean


def test_the_commit_hook_guards_an_unknown_host(unknown_host):
    unknown_host.append(CORE, f"- Deploy with {TOKEN}\n")
    unknown_host.git("add", "-A")
    unknown_host.ok("hook", "install")
    before = unknown_host.head
    unknown_host.git("commit", "-m", "deploy", check=False)
    assert unknown_host.head == before
    unknown_host.commit({CORE: "# Core\n\n- Backups run at noon\n"})
    assert unknown_host.head != before


def test_a_store_of_only_topics_is_verified_and_blamed(box):
    box.git("init", "-q")
    box.commit({CONFIG: 'layout = "custom"\n' + rule("wiki/*.md", "topic"), "wiki/mail.md": "- The relay is slow\n"})
    for command in ("verify", "blame"):
        result = box.json(command)
        assert len(result["entries"]) == 1 and result["findings"] == []
    assert "--file" in box.refused("add", "Staging uses port 8443", status=2)


def test_a_change_cannot_drop_a_file_from_the_settings_to_hide_its_secret(unknown_host):
    unknown_host.write({CONFIG: 'layout = "custom"\n', CORE: f"- Deploy with {TOKEN}\n"})
    unknown_host.git("add", "-A")
    assert "[secret]" in unknown_host.run("check", "--staged").out


def test_own_logs_are_promoted_from_and_own_topics_take_what_is_over_budget(unknown_host):
    store = unknown_host
    lessons = "".join(f"- Parcel {n} for the harbour depot needs a form\n" for n in range(99))
    store.append(CONFIG, rule("brain/days/*.md", "log") + rule("brain/shelf/*.md", "topic"))
    store.append(CORE, lessons)
    store.ok("note", "deploy", "- Lesson: the mail relay drops attachments over 7 MB")
    store.ok("flush")
    assert "mail relay" in store.read(CORE) and len(store.read(CORE)) <= 4000
    assert sum("depot needs a form" in text for text in store.texts()) == 99
    assert {path.rpartition("/")[0] for path in store.json("status")["files"]} == {"brain", "brain/days", "brain/shelf"}


def test_own_files_come_on_top_of_a_detected_layout_and_init_keeps_them(aeon):
    own = rule("memory/**/*.md", "topic") + rule("docs/extra.md", "hot")
    aeon.commit({CONFIG: own, "memory/issues/mail.md": "- The relay is slow\n", "docs/extra.md": "- Be brief\n"})
    aeon.ok("note", "deploy", "- It went well")
    aeon.ok("init")
    assert aeon.read(CONFIG) == 'layout = "aeon"\n' + own
    aeon.ok("add", "Staging uses port 8443")
    assert "8443" in aeon.read(MEMORY)
    assert {"The relay is slow", "Be brief"} <= set(aeon.texts()) and "It went well" not in aeon.texts()


def test_a_more_exact_glob_changes_a_role_or_a_budget(aeon):
    own = rule("memory/topics/law/*.md", "read-only") + rule(MEMORY, "hot", "max_bytes = 500")
    aeon.commit({CONFIG: "[budget]\nmax_bytes = 900\n" + own, "memory/topics/law/tax.md": "- File by April\n"})
    assert "read-only" in aeon.refused("forget", "File by April")
    limits = {budget["unit"]: budget["limit"] for budget in aeon.json("status")["budgets"]}
    assert limits == {"bytes": 500, "lines": 50, "characters a line": 300}


def test_a_hosts_format_and_hard_limit_hold_for_a_file_that_is_named_again(hermes):
    hermes.ok("init")
    before = hermes.texts()
    hermes.append(CONFIG, rule("memories/MEMORY.md", "hot", "max_chars = 9000"))
    assert hermes.texts() == before
    assert "2,200" in hermes.refused("add", "word " * 500)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('[files]\nglob = "a.md"', "files must be written as [[files]] tables"),
        ('[[files]]\nrole = "hot"', "files[1].glob must be a path"),
        ('[[files]]\nglob = "a.md"', "files[1].role must be one of hot, topic, log, instructions, read-only"),
        (rule("a.md", "state"), "files[1].role must be one of"),
        (rule("a.md", "hot") + rule("../b.md", "topic"), "files[2].glob must be a path inside the store"),
        (rule("/etc/b.md", "topic"), "must be a path inside the store"),
        (rule("~/b.md", "topic"), "must be a path inside the store"),
        (rule("docs/**", "topic"), "must end in a file's name or its suffix"),
        (rule("docs/{a,b}.md", "topic"), "no other wildcard"),
        (rule("docs/*.pem", "topic"), "names a key file"),
        (rule("journal.md", "log"), "must match a file for each day"),
        (rule("a.md", "hot", "max_bytes = true"), "files[1].max_bytes must be a positive number"),
        (rule("a.md", "topic", "max_bytes = 9"), "needs the role hot or instructions"),
        (rule("a.md", "hot", "budget = 9"), "files[1].budget is not a setting; [[files]] has glob, role, max_bytes"),
        ('layout = "aeon"\nsubfolder = "bot"', "subfolder needs the layout claude-code"),
        ('layout = "claude-code"\nsubfolder = "../bot"', "subfolder must be a folder inside the store"),
    ],
)
def test_a_mistake_is_named_with_its_key(aeon, settings, problem):
    aeon.write({CONFIG: settings})
    assert problem in aeon.refused("add", "Staging uses port 8443")
