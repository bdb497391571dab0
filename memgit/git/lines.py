"""When each line of a file last changed."""

from datetime import UTC, date, datetime

from memgit.git.repo import Repo
from memgit.patterns import lazy_pattern

# A run of lines in a blame: "COMMIT 7 9 2" says that lines 9 and 10 were 7 and 8 in that commit.
_BLAMED_RUN = lazy_pattern(r"(?P<commit>[0-9a-f]{40,64}) \d+ (?P<first>\d+) (?P<count>\d+)")


def line_days(repo: Repo, path: str) -> dict[int, date]:
    """Map each committed line of a file in the work tree to the day it last changed."""
    options = ["--incremental", "--no-ignore-revs-file", "--no-textconv", "-w"]
    output = repo.text("blame", *options, "--", repo.prefix + path, ok=(0, 128))
    commit_of_line: dict[int, str] = {}
    day_of_commit: dict[str, date] = {}
    commit = ""
    for line in output.split("\n"):
        if run := _BLAMED_RUN.fullmatch(line):
            commit = run["commit"]
            first = int(run["first"])
            for number in range(first, first + int(run["count"])):
                commit_of_line[number] = commit
        # Git gives a commit's date only after its first run, and blames uncommitted lines on an id of zeros.
        elif line.startswith("author-time ") and commit.strip("0"):
            seconds = int(line.removeprefix("author-time "))
            day_of_commit[commit] = datetime.fromtimestamp(seconds, UTC).date()
    return {number: day_of_commit[commit] for number, commit in commit_of_line.items() if commit in day_of_commit}
