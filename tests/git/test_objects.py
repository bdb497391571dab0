"""Editing a commit's tree."""

import pytest

from memgit.errors import RefusedError
from memgit.git.objects import TreeBuilder
from memgit.git.repo import find_repo

FOLDERS = ["plain", ":(glob)magic", "st*r", "[ab]", "back\\slash", "-dash", "new\nline", "café ", '"quoted"', "a/b/c"]


@pytest.mark.parametrize("store", ["", ":agents/o*e/"])
def test_reading_folders_ahead_builds_the_same_tree(aeon, store):
    neighbours = [*FOLDERS, "a", "a/b", "a/bb", "star", "plain.d", "plain/deeper"]
    files = {f"{store}{folder}/kept.md": folder for folder in neighbours}
    aeon.commit({**files, f"{store}top.md": "top", f"{store}file": "in a folder's way"})
    repo = find_repo(aeon.root / store, aeon.env())
    leaf = TreeBuilder(repo, aeon.head).get("top.md")
    paths = [f"{folder}/new.md" for folder in (*FOLDERS, "missing/too", "file")]
    for changed in [paths, *([path] for path in paths)]:
        leaves = dict.fromkeys(changed, leaf)
        one_by_one = TreeBuilder(repo, aeon.head).write(leaves)
        assert TreeBuilder(repo, aeon.head, expected=changed).write(leaves) == one_by_one
        assert TreeBuilder(repo, aeon.head, expected=changed[:1]).write(leaves) == one_by_one


@pytest.mark.parametrize("mode", ["120000", "160000"])
def test_a_symlink_or_submodule_is_not_read_ahead_as_a_folder(aeon, mode):
    target = aeon.git("rev-parse", "HEAD" if mode == "160000" else "HEAD:README.md")
    aeon.git("update-index", "--add", "--cacheinfo", f"{mode},{target},elsewhere")
    aeon.git("commit", "-qm", "link")
    tree = TreeBuilder(find_repo(aeon.root, aeon.env()), aeon.head, expected=["elsewhere/deep/new.md"])
    with pytest.raises(RefusedError, match="symlink or submodule"):
        tree.get("elsewhere/deep/new.md")
