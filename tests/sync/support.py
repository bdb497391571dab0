"""Clones of a bare repository, for the tests of `sync`."""

from tests.support import AEON_MEMORY, MEMORY, Sandbox

LOG = "memory/logs/2026-01-20.md"
OLD_LOG = "memory/logs/2025-11-03.md"
ARCHIVE = "memory/logs/archive/2025-11.md"
HERMES = "memories/MEMORY.md"
TOPIC = "memory/topics/mail.md"
SECTION = "### digest\n- sent\n- status: ok\n"
DIGESTS = "- Digests stay under 4000 characters\n"
RELAY = "- The mail relay drops large attachments\n"


def share(store, count=2):
    """Publish a store in a bare repository, and return clones of that."""
    bare = store.clone(store.root.parent / "remote.git", "--bare")
    return [bare.clone(store.root.parent / f"clone{n}") for n in range(count)]


def remote_of(clone):
    return Sandbox(clone.root.parent / "remote.git")


def converge(first, second, *options):
    """Merge on the second side, and return what it printed. Plain git does the first's part, if it can."""
    is_plain = first.is_clean and first.git("config", "branch.main.remote", check=False)
    first.git("push", "-q") if is_plain else first.ok("sync")
    ran = second.ok("sync", *options)
    first.git("pull", "-q", "--ff-only") if is_plain else first.ok("sync")
    assert first.head == second.head == remote_of(first).head
    assert first.is_clean and second.is_clean
    return ran


def write_hook(folder, name, script):
    hook = folder / "hooks" / name
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def set_size(clone, size, *options):
    clone.ok("edit", "Digests stay", f"Digests stay under {size} characters", *options)


def appended(*texts):
    return {MEMORY: AEON_MEMORY + "".join(texts)}


def swapped(*pairs):
    text = AEON_MEMORY
    for old, new in pairs:
        text = text.replace(old, new)
    return {MEMORY: text}


def logged(name):
    return f"### {name}\n- ran {name}\n- status: ok\n"
