"""The states that a store went through: the first-parent commits, as `--at DATE` sees them."""

from typing import NamedTuple

from memgit.git.commits import Commit, FileChange, list_changes, list_commits
from memgit.history.timeline import Timeline


class Landing(NamedTuple):
    """A commit and what it changed. A merge brings in all that its branch did."""

    commit: Commit
    changes: list[FileChange]


def list_landings(timeline: Timeline, revision: str) -> list[Landing]:
    """Return the commits that changed the timeline's files, oldest first."""
    pathspecs = timeline.pathspecs(*timeline.roles)
    commits = list_commits(timeline.repo, "--first-parent", "--reverse", revision, pathspecs=pathspecs)
    changes = list_changes(timeline.repo, commits, pathspecs)
    landings = []
    for commit in commits:
        if followed := timeline.followed(changes[commit.id]):
            landings.append(Landing(commit, followed))
    return landings
