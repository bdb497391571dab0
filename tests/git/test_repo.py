"""Other gits, and other systems."""

import shutil
import subprocess
import sys

import pytest

from memgit import RefusedError, Store
from tests.support import AEON_MEMORY, MEMORY

# Keeps the refs of an unfinished operation where only git finds them, as a reftable does.
HIDING_GIT = """#!/bin/sh
for ref in CHERRY_PICK_HEAD REVERT_HEAD; do [ -e .git/hidden-$ref ] && cp .git/hidden-$ref .git/$ref; done
{git} "$@"
status=$?
for ref in CHERRY_PICK_HEAD REVERT_HEAD; do [ -e .git/$ref ] && mv .git/$ref .git/hidden-$ref; done
exit $status
"""
# rev-parse prints back an option that it does not know, and other commands refuse it.
OLD_GIT = """#!/bin/sh
case " $* " in
*" --version "*) echo "git version {version}"; exit ;;
*" rev-parse {option}"*) echo {option} ;;
*" {option} "*) echo "usage: git" >&2; exit 129 ;;
esac
exec {git} "$@"
"""


@pytest.fixture
def replace_git(tmp_path, monkeypatch):
    def replace(script, **values):
        program = tmp_path / "bin/git"
        program.parent.mkdir()
        program.write_text(script.format(git=shutil.which("git"), **values))
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=":")

    return replace


@pytest.mark.parametrize("refs", ["reftable", "hidden"])
@pytest.mark.parametrize("operation", ["cherry-pick", "revert", "merge", "rebase"])
def test_writers_refuse_wherever_git_keeps_an_unfinished_operation(box, replace_git, refs, operation):
    if refs == "hidden":
        replace_git(HIDING_GIT)
        box.git("init", "-q")
    elif not box.git("init", "--ref-format=reftable", check=False):
        pytest.skip("reftable needs git 2.45")
    box.commit({MEMORY: AEON_MEMORY, "README.md": "base\n"})
    box.git("switch", "-qc", "side")
    box.commit({"README.md": "side\n"})
    box.git("switch", "-q", "main")
    box.commit({"README.md": "main\n"})
    box.ok("add", "A fact")
    box.git(operation, "side", check=False)
    assert f"a {operation} is in progress" in box.refused("add", "Another fact")
    assert "unfinished" in [finding["code"] for finding in box.json("status")["findings"]]


def test_a_tag_with_the_name_of_such_a_ref_stops_nothing(aeon):
    aeon.git("update-ref", "refs/tags/REVERT_HEAD", "HEAD")
    aeon.ok("add", "A fact")


@pytest.mark.parametrize(
    ("version", "option", "command"),
    [
        ("2.25.1", "--path-format=absolute", ["add", "A fact"]),
        ("2.30.1 (Apple Git-130)", "--path-format=absolute", ["status"]),
        ("2.32.0", "--no-commit-header", ["log"]),
    ],
)
def test_an_old_git_is_named_with_the_version_that_is_needed(aeon, replace_git, version, option, command):
    replace_git(OLD_GIT, version=version, option=option)
    assert f"needs git 2.34 or newer, and this is git {version}\n" in aeon.refused(*command)


def test_init_makes_no_repository_with_an_old_git(box, replace_git):
    replace_git(OLD_GIT, version="2.20.4", option="--path-format=absolute")
    assert "2.34" in box.refused("init")
    assert not (box.root / ".git").exists()


def run_without_fcntl(store, *args):
    script = "import sys; sys.modules['fcntl'] = None; from memgit.cli import main; main()"
    return subprocess.run([sys.executable, "-c", script, *args], cwd=store.root, capture_output=True, text=True)


def test_a_system_without_file_locks_is_pointed_to_wsl(aeon):
    done = run_without_fcntl(aeon, "add", "A fact")
    assert (done.returncode, "WSL" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert run_without_fcntl(aeon, "--help").returncode == 0


def test_the_library_points_windows_to_wsl(aeon, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(RefusedError) as raised:
        Store(aeon.root)
    assert "WSL" in raised.value.hints[0]
