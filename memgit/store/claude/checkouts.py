"""Which checkout a folder is in, read from the disk without starting git."""

# ruff: noqa: PTH110, PTH113, PTH118, PTH119, PTH120, PTH123, PTH208

import os
from contextlib import suppress


def project_root(folder: str) -> str:
    """Return the folder that memory goes by: a repository's main checkout, which its worktrees share."""
    top = folders_in_checkout(folder)[-1]
    link = _read_line(os.path.join(top, ".git")).removeprefix("gitdir: ")
    if not link:
        return top
    git_dir = os.path.join(top, link)
    common = _read_line(os.path.join(git_dir, "commondir"))
    # A submodule has no common folder, and is a project of its own.
    if not common:
        return top
    common_dir = os.path.realpath(os.path.join(git_dir, common))
    return os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else common_dir


def work_trees(folder: str) -> list[str]:
    """Return the top of the checkout that `folder` is in, and of every other that shares its repository."""
    project = project_root(folder)
    tops = [folders_in_checkout(folder)[-1], project]
    git_dir = os.path.join(project, ".git")
    linked = os.path.join(git_dir if os.path.exists(git_dir) else project, "worktrees")
    with suppress(OSError):
        for name in sorted(os.listdir(linked)):
            if link := _read_line(os.path.join(linked, name, "gitdir")):
                top = os.path.realpath(os.path.dirname(os.path.join(linked, name, link)))
                if project_root(top) == project:
                    tops.append(top)
    return list(dict.fromkeys(tops))


def folders_in_checkout(folder: str) -> list[str]:
    """Return `folder` and those above it, up to the top of its checkout. Outside any, it stands alone."""
    folders = with_parents(folder)
    for count, above in enumerate(folders, 1):
        if os.path.exists(os.path.join(above, ".git")):
            return folders[:count]
    return [folder]


def with_parents(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _read_line(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    with suppress(OSError), open(file, "rb") as stream:
        return os.fsdecode(stream.readline()).strip().replace("\0", "")
    return ""
