"""The lines that a commit added."""

from memgit.git.repo import Repo


def added_lines(repo: Repo, commit: str, path: str) -> set[int]:
    """Return the numbers of the lines that a commit added to one file."""
    from unidiff.patch import PatchSet

    # diff-tree, since the user's colour, prefix and external diff settings make `git diff` unreadable.
    options = ["--root", "--no-commit-id", "-p", "-U0", "--text", "--no-renames"]
    patch = repo.run("diff-tree", *options, commit, "--", *repo.literal([path])).decode("utf-8", "replace")
    # unidiff trips over some file names, and there is only one file here.
    _, marker, hunks = patch.partition("\n@@")
    files = PatchSet(f"--- a\n+++ b{marker}{hunks}".replace("\r", " ")) if hunks else []
    return {
        n for file in files for hunk in file for n in range(hunk.target_start, hunk.target_start + hunk.target_length)
    }
