"""Stopping a writer, and coming between its steps."""

import signal
import subprocess
import sys

from memgit.git.repo import Repo

LOG = "memory/logs/2026-01-20.md"

# Signals itself just before its Nth call that changes a file, the index or a ref, or halfway through a write.
KILLER = """
import os, pathlib, signal, sys
from memgit.cli import main
from memgit.git.repo import Repo

left, number = int(sys.argv.pop(1)), int(sys.argv.pop(1))
signal.signal(signal.SIGINT, signal.default_int_handler)

def deadly(function, counts=lambda *args: True):
    def wrapper(*args, **options):
        global left
        if counts(*args):
            left -= 1
            if left == -1:
                os.kill(os.getpid(), number)
        return function(*args, **options)
    return wrapper

def write_half(fd, data, offset, pwrite=os.pwrite):
    return pwrite(fd, data if offset else data[: len(data) * 3 // 4 + 1], offset)

os.pwrite = deadly(write_half)
os.ftruncate = deadly(os.ftruncate)
pathlib.Path.replace = deadly(pathlib.Path.replace)
pathlib.Path.unlink = deadly(pathlib.Path.unlink, lambda file: file.exists())
Repo.run = deadly(Repo.run, lambda repo, command, *rest: command in ("update-index", "update-ref", "read-tree"))
main()
"""


def run_until(store, step, *args, how=signal.SIGKILL):
    """Run a command that gets a signal at that step, and return its exit status."""
    command = [sys.executable, "-c", KILLER, str(step), str(how.value), "--today", store.today, *args]
    done = subprocess.run(command, cwd=store.root, env=store.env(), capture_output=True)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode


def before_git(monkeypatch, command, action):
    """Call `action` each time that memgit is about to run this git command."""
    run = Repo.run

    def patched(repo, *args, **options):
        if args[0] == command:
            action()
        return run(repo, *args, **options)

    monkeypatch.setattr(Repo, "run", patched)


def install_hook(store, name, script):
    store.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\nexit 0\n"})
    (store.root / ".git/hooks" / name).chmod(0o755)


def everything(store):
    return "".join(file.read_text() for file in (store.root / "memory").rglob("*.md"))


def committed(store):
    return store.git("grep", "-h", "", "HEAD", "--", "memory")
