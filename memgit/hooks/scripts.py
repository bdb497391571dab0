"""Putting memgit into git's hook scripts, and taking it out, without disturbing the hooks that are there.

Renaming a hook would break those that go by their own name or folder, as Husky's and Overcommit's do. So a shell
script gets a marked block after its first line. Any other hook moves, under its own name, to a folder beside
the hooks folder, where links stand in for its neighbours; a new script calls it there.
"""

import os
import re
import shlex
import stat
import sys
from pathlib import Path

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.git.repo import Repo

_ASIDE_SUFFIX = ".before-memgit"
_BLOCK = re.compile(rb"(?ms)^# memgit: begin\b.*?^# memgit: end\r?\n")
# The first line of a shell script, such as "#!/bin/sh -e" or "#!/usr/bin/env bash".
_SHELL = re.compile(rb"#![ \t]*\S*/(?:env[ \t]+(?:-S[ \t]+)?)?(?:ba|da|k|z|a)?sh(?:[ \t][^\r\n]*)?\n")
_SHEBANG = b"#!/bin/sh\n"
_EXECUTABLE = 0o755
_CALL_EARLIER = f"""\
earlier="$(cd "$(dirname "$0")" && pwd -P){_ASIDE_SUFFIX}/$(basename "$0" .legacy)"
[ ! -x "$earlier" ] || exec "$earlier" "$@"
""".encode()


def shipped(name: str) -> Path:
    """Return a file of hooks/, which a wheel has inside this package and a checkout at its top."""
    packaged = Path(__file__).with_name("files")
    if packaged.is_dir():
        return packaged / name
    return Path(__file__).parents[2] / "hooks" / name


def hooks_folder(repo: Repo) -> Path:
    """Git's answer follows `core.hooksPath`, and leads from a linked work tree to the shared hooks."""
    folder = (repo.top / repo.text("rev-parse", "--git-path", "hooks")).resolve()
    if folder.exists() and not folder.is_dir():
        message = f"git looks for hooks in {folder}, which is not a folder; nothing changed"
        raise RefusedError("hooks-disabled", message, "see `git config --show-origin core.hooksPath`")
    return folder


def install_script(file: Path, *, dry_run: bool) -> bool:
    """Return whether anything changed."""
    block = _our_block(file.name)
    if installed := _scripts_with_block(file):
        file = installed[0]
    old = _read_script(file)
    earlier_block = _BLOCK.search(old)
    shell_line = _SHELL.match(old)
    if earlier_block:
        new = old[: earlier_block.start()] + block + old[earlier_block.end() :]
        mode = _mode(file) | stat.S_IXUSR
    elif shell_line and os.access(file, os.X_OK):
        new = shell_line[0] + block + old[shell_line.end() :]
        mode = _mode(file)
    elif os.path.lexists(file):
        _move_aside(file, dry_run=dry_run)
        new = _SHEBANG + block + _CALL_EARLIER
        mode = _EXECUTABLE
    else:
        new = _SHEBANG + block
        mode = _EXECUTABLE
    if new == old and mode == _mode(file):
        return False
    if not dry_run:
        replace_file(file, new, mode)
    return True


def uninstall_script(file: Path, *, dry_run: bool) -> bool:
    """Leave what was there before, with any line that the user has added since. Return whether anything changed."""
    scripts = _scripts_with_block(file)
    if not dry_run:
        for script in scripts:
            _remove_block(script)
    return bool(scripts)


def _our_block(hook: str) -> bytes:
    """Return the marked block of a shipped hook, with the paths of this installation filled in."""
    template = shipped(hook).read_bytes().replace(b"\r\n", b"\n")
    block: bytes = _BLOCK.findall(template)[0]
    # The block tests for this module too: `pip uninstall` leaves the Python, which would then fail every commit.
    for variable, path in ((b"memgit_python=", sys.executable), (b"memgit_module=", __file__)):
        block = block.replace(variable + b"''", variable + os.fsencode(shlex.quote(path)), 1)
    return block


def _scripts_with_block(file: Path) -> list[Path]:
    # `pre-commit install` moves the script that it finds to NAME.legacy, and goes on calling it.
    places = (file, file.with_name(f"{file.name}.legacy"))
    return [script for script in places if _BLOCK.search(_read_script(script))]


def _remove_block(script: Path) -> None:
    rest = _BLOCK.sub(b"", _read_script(script))
    earlier = _aside(script)
    if rest == _SHEBANG + _CALL_EARLIER and os.path.lexists(earlier):
        earlier.replace(script)
        _remove_if_unused(earlier.parent, script.parent)
    elif rest in (_SHEBANG, _SHEBANG + _CALL_EARLIER):
        script.unlink()
    else:
        replace_file(script, rest, _mode(script))


def _aside(file: Path) -> Path:
    return Path(f"{file.parent}{_ASIDE_SUFFIX}", file.name.removesuffix(".legacy"))


def _move_aside(file: Path, *, dry_run: bool) -> None:
    target = _aside(file)
    if file.is_dir() or (os.path.lexists(target) and not _is_stand_in(target, file.parent)):
        message = f"{file} cannot move to {target}, so it stays as it is"
        raise RefusedError("hook-in-the-way", message, "remove the one that you no longer need, then try again")
    if dry_run:
        return
    target.parent.mkdir(exist_ok=True)
    file.replace(target)
    for neighbour in file.parent.iterdir():
        link = target.with_name(neighbour.name)
        if neighbour.suffix != ".sample" and not os.path.lexists(link):
            link.symlink_to(Path("..", file.parent.name, neighbour.name))


def _remove_if_unused(aside: Path, hooks: Path) -> None:
    """Remove the folder once no hook is left in it, only the links to its neighbours."""
    links = list(aside.iterdir())
    if all(_is_stand_in(link, hooks) for link in links):
        for link in links:
            link.unlink()
        aside.rmdir()


def _is_stand_in(link: Path, hooks: Path) -> bool:
    return link.is_symlink() and link.readlink() == Path("..", hooks.name, link.name)


def _read_script(file: Path) -> bytes:
    """A link's target is somebody else's file, which is never edited."""
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def _mode(file: Path) -> int:
    return stat.S_IMODE(file.stat().st_mode)
