"""What history knows of recall notes: when each was created, and which names have been used."""

from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.git.commits import list_changes, list_commits
from memgit.git.objects import list_tree
from memgit.recall.reindexing import Arrival
from memgit.store.layouts import Layout, Role


def find_arrivals(workspace: Workspace, layout: Layout) -> dict[str, Arrival]:
    """Map the path of each note that was ever committed to its first commit."""
    repo = workspace.repo
    if repo is None or repo.commit_id("HEAD") is None:
        return {}
    pathspecs = repo.literal([layout.folder_of(Role.RECALL) or ""])
    commits = list_commits(repo, "--no-merges", "--date-order", "HEAD", pathspecs=pathspecs)
    changes = list_changes(repo, commits, pathspecs)
    return {
        change.path: Arrival(commit.day, "recall" in trailers.read_trailers(commit.message).get(trailers.OP, ()))
        for commit in commits
        for change in changes[commit.id]
    }


def find_past_files(workspace: Workspace, layout: Layout) -> set[str]:
    """Return the file name of each note that was ever committed."""
    repo, folder = workspace.repo, layout.folder_of(Role.RECALL) or ""
    if repo is None or repo.commit_id("HEAD") is None:
        return set()
    # A save removes no note, and comparing the trees of every one would cost the square of their number.
    commits = list_commits(repo, "--no-merges", "--invert-grep", f"--grep=^{trailers.OP}: recall$", "HEAD")
    changes = list_changes(repo, commits, repo.literal([folder]))
    paths = {*list_tree(repo, "HEAD"), *(change.path for found in changes.values() for change in found)}
    return {path.removeprefix(folder) for path in paths if path.startswith(folder)}
