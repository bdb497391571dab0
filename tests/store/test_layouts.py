"""Layouts are files: one more of them is one more host."""

import json
import re
import shutil
import subprocess
import tomllib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgit.store import layout_files
from memgit.store.layouts import LAYOUTS
from tests.support import MEMGIT, PROJECT, TOKEN

MANUAL = (PROJECT / "docs/reference/layouts.md").read_text()
ACME = re.search(r'```toml title="acme.toml"\n(.*?)```', MANUAL, re.DOTALL)[1]
REFERENCE = (PROJECT / "memgit/store/layouts/model.py").read_text()
CORE = "Brain/CORE.md"


@pytest.fixture(scope="module")
def package_copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    for name in ("memgit", "hooks"):
        shutil.copytree(PROJECT / name, folder / name)
    return folder


@pytest.fixture
def acme_file(package_copy, monkeypatch):
    """The manual's example, in a copy of the package that child processes import."""
    monkeypatch.setenv("PYTHONPATH", str(package_copy))
    file = package_copy / "memgit/store/layouts/acme.toml"
    file.write_text(ACME)
    return file


@pytest.fixture
def acme(box, acme_file):
    box.git("init", "-q")
    box.commit({"acme.ini": "", CORE: "# Core\n\n- Backups run at night\n"})
    return box


def run(store, *args, folder="", stdin=""):
    options = {"cwd": store.root / folder, "env": store.env(), "capture_output": True, "text": True}
    return subprocess.run([*MEMGIT, *args], input=stdin, **options)


def test_a_new_host_is_detected_and_written_to(acme):
    status = json.loads(run(acme, "status", "--json", folder="Brain").stdout)
    assert (status["layout"], status["root"]) == ("acme", str(acme.root))
    assert run(acme, "add", "Staging uses port 8443").returncode == 0
    assert run(acme, "--today", "2026-01-05", "note", "deploy", "It went well.").returncode == 0
    assert "8443" in acme.read(CORE) and "went well" in acme.read("Brain/days/2026-01-05.md")
    assert acme.ops() == ["add", "note"] and acme.is_clean


def test_a_new_host_is_offered_by_init_and_its_limit_is_a_setting(box, acme_file):
    assert "[acme|aeon|" in run(box, "init", "--help").stdout
    assert run(box, "init", "--layout", "acme").returncode == 0
    box.append(".memgit/config.toml", "[budget]\nmax_core_bytes = 77\n")
    box.write({CORE: "- Backups run at night\n"})
    assert [budget["limit"] for budget in json.loads(run(box, "status", "--json").stdout)["budgets"]] == [77]


@pytest.mark.parametrize("is_initialised", [False, True])
def test_a_new_host_is_guarded_by_the_commit_hook(acme, is_initialised):
    if is_initialised:
        run(acme, "init")
    acme.append(CORE, f"- Deploy with {TOKEN}\n")
    acme.git("add", "-A")
    assert "memgit stopped this commit" in run(acme, "hook", "run", "pre-commit").stderr


def test_a_new_host_is_still_known_when_a_commit_deletes_it(acme):
    acme.commit({"Brain/days/2026-01-05.md": "### deploy\n- done\n"})
    acme.git("rm", "-rq", "Brain")
    done = run(acme, "hook", "run", "pre-commit")
    assert done.returncode == 1 and "2026-01-05.md" in done.stdout + done.stderr


def test_a_shell_edit_of_a_new_hosts_memory_is_committed(acme):
    run(acme, "init")
    acme.append(CORE, "- Staging uses port 8443\n")
    event = json.dumps({"hook_event_name": "PostToolUse", "tool_name": "Bash", "cwd": str(acme.root)})
    run(acme, "hook", "run", "claude-code", "--root", acme.root, stdin=event)
    assert acme.ops() == ["init", "capture"] and acme.is_clean


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('role = "log"', 'role = "diary"', "files[2].role must be one of hot, topic"),
        ('role = "log"', "", "files[2].role is missing"),
        ("4000", "true", "files[1].limits[1].maximum must be a positive number"),
        ("has_file", "has_files", "signs[1].has_files is not a key; use priority, has_any, has_file"),
        ('has_file = "acme.ini"', 'reads = "acme.ini"', "signs[1].finds is missing"),
        ('has_file = "acme.ini"', 'finds = "("', "signs[1].finds is not a regular expression"),
        ("priority = 55", "priority = 55\n[[signs]]", "signs[1].priority needs a test beside it"),
        ('"Brain/days/*.md"', '"../*.md"', "files[2].glob must be a path inside the store"),
        ('"Brain/"', '"Brain"', "folder must be a folder inside the store, ending in a slash"),
        ('folder = "Brain/"', 'extends = "acme"', "extends must name a layout that extends no other"),
        ('"Brain/"', '"Brain/', "it is not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(box, acme_file, old, new, problem):
    acme_file.write_text(ACME.replace(old, new))
    done = run(box, "status")
    assert done.returncode == 1 and f"acme.toml: {problem}" in done.stderr


def test_a_store_that_names_its_layout_reads_no_other(aeon, acme_file):
    aeon.ok("init")
    aeon.append(".memgit/config.toml", "[budget]\nmax_bytes = 9000\n")
    acme_file.write_text("not TOML")
    assert run(aeon, "add", "Staging uses port 8443").returncode == 0


def test_one_layout_is_the_fallback():
    assert [name for name, layout in LAYOUTS.items() if layout.is_fallback] == ["plain"]


def is_described(key):
    """Whether the file that the manual points to names the key in a docstring, or gives its field one."""
    return f"`{key}`" in REFERENCE or re.search(rf'\n    {key}: .*\n    """', REFERENCE)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_shipped_layout_is_read_without_tomllib_and_its_keys_are_described(name, monkeypatch):
    text = (PROJECT / f"memgit/store/layouts/{name}.toml").read_text()
    expected = tomllib.loads(text)
    monkeypatch.setattr(tomllib, "loads", None)
    assert layout_files.parse_toml(text) == expected
    assert [key for key in re.findall(r"(?m)^(\w+) = ", text) if not is_described(key)] == []


VALUES = ["true", "1", "01", "1_0", "٣", '"a"', "'a\\b'", '"a\\tb"', '"', '""', '"""', '"a" # b', '"a", "b"', '"\x01"']
VALUES += ["[]", '["a"]', '["a", "b"]', '["a, b"]', '["a", ]', "[1]", "{}", "", "'a\"", '"a"\r']
LINES = ["", "# a", "#\x00", "[[a]]", "[[b]]", "[[a.b]]", "[[a.]]", "[[]]", "[a]", "a", "é = 1", " b = 1"]
PAIRS = st.builds("{} = {}".format, st.sampled_from("abc"), st.sampled_from(VALUES))


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(LINES) | PAIRS, max_size=5).map("\n".join))
def test_the_quick_reader_agrees_with_tomllib(text):
    def outcome(parse):
        with suppress(tomllib.TOMLDecodeError):
            return parse(text)

    assert outcome(layout_files.parse_toml) == outcome(tomllib.loads)
