"""Git's own line blame."""

import re
from datetime import UTC, date, datetime

from memgit.git.repo import Repo

_HUNK = re.compile(rb"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")


def line_days(repo: Repo, path: str) -> dict[int, date]:
    """Map each committed line of a file in the work tree to the day it last changed."""
    options = ["--incremental", "--no-ignore-revs-file", "--no-textconv", "-w"]
    output = repo.run("blame", *options, "--", repo.prefix + path, ok=(0, 128))
    days: dict[bytes, date] = {}
    commits: dict[int, bytes] = {}
    commit = b""
    for line in output.split(b"\n"):
        if hunk := _HUNK.fullmatch(line):
            commit, first = hunk[1], int(hunk[2])
            commits.update(dict.fromkeys(range(first, first + int(hunk[3])), commit))
        elif line.startswith(b"author-time ") and commit.strip(b"0"):
            days[commit] = datetime.fromtimestamp(int(line[12:]), UTC).date()
    return {number: days[commit] for number, commit in commits.items() if commit in days}
