"""The commands that a refused `sync` offers do what that sync was asked to do, and no more."""

import re

from tests.support import paste
from tests.sync.support import converge, remote_of, set_size


def offered(refusal):
    """Return the first command of each hint."""
    return re.findall(r"^hint: [^`]*`([^`]+)`", refusal, re.MULTILINE)


def test_settling_a_conflict_pushes_nothing_after_no_push(pair):
    first, second = pair
    set_size(first, 3000)
    set_size(second, 5000)
    first.ok("sync")
    (command,) = offered(second.refused("sync", "origin", "--no-push"))
    assert command == "memgit sync origin --no-push --keep local"
    paste(second, command)
    assert second.git("merge-base", "HEAD", "origin/main") == remote_of(first).head == first.head


def test_including_unrelated_commits_keeps_the_other_options(pair):
    clone, _ = pair
    clone.commit({"run.sh": "true\n"})
    refusal = clone.refused("sync", "--dry-run", "--keep", "remote")
    assert offered(refusal) == ["memgit sync --include-unrelated --dry-run --keep remote"]


def test_conflicts_can_be_settled_one_after_another(pair):
    first, second = pair
    first.ok("add", "Backups run at 02:00")
    converge(first, second)
    for clone, size, hour in ((first, 3000, "03"), (second, 5000, "04")):
        set_size(clone, size)
        clone.ok("edit", "Backups run", f"Backups run at {hour}:00")
    first.ok("sync")
    _, one_of_them = offered(second.refused("sync"))
    (the_rest,) = offered(second.refused(*one_of_them.split()[1:]))
    paste(second, the_rest)
    assert {"Digests stay under 3000 characters", "Backups run at 04:00"} <= set(second.texts())
