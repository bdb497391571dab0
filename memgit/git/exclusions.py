"""memgit's block in `.git/info/exclude`, which keeps a host's keys away from `git add -A`."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from memgit.git.marked_blocks import MarkedBlock
from memgit.git.repo import Repo, escape_glob, folders_above
from memgit.patterns import lazy_pattern

# What Hermes and HappyHerd keep beside their memory.
_HOST_FILES = """
    .env .env.* auth.json auth/ *oauth*.json mcp-tokens/ pairing/ webhook_subscriptions.json
    cache/ config.yaml state.db* sessions/ logs/ backups/ state-snapshots/ checkpoints/
    profiles/ hermes-agent/ *.key *.pem
""".split()
# Files such as .gitignore, LICENSE and README.md, which are no sign of other work in the folder.
_USUAL_FILES = lazy_pattern(r"\.git[a-z]+|[A-Z]+(?:\.md)?")


def ensure_exclusions(
    repo: Repo, globs: Sequence[str], denied: Sequence[str], is_memory: Callable[[str], object]
) -> None:
    """Ignore all in the store but `globs`, and `denied` names in those. Other lines of the file stay.

    Where the user tracks other work in the same folder, only the names that hosts keep keys under are ignored.
    """
    root = "/" + escape_glob(repo.prefix).replace(" ", "\\ ")
    folders = _folders_of(globs)
    denials = _ignore_denied(root, folders, denied)
    strict = _ignore_all_but(root, folders, globs) + denials
    lenient = [root + name for name in _HOST_FILES] + denials
    block = MarkedBlock(
        repo.common_dir / "info" / "exclude",
        opening=f"# memgit: keeps the keys in {root} out of git",
        closing=f"# memgit: end of {root}",
        starts_at="bottom",
    )
    if block.holds(strict) or block.holds(lenient):
        return
    has_other_work = any(not is_memory(path) and not _USUAL_FILES.fullmatch(path) for path in repo.list_tracked())
    block.write(lenient if has_other_work else strict)


def is_host_file(path: str) -> bool:
    """Whether a path of the store is, or lies in, something that a host keeps beside its memory."""
    top, slash, _ = path.partition("/")
    return any(fnmatchcase(top + slash, name) for name in _HOST_FILES)


def list_addable(repo: Repo) -> list[str]:
    """Return the files of the store that are tracked, or that `git add -A` would take."""
    return repo.list_files("--cached", "--others", "--exclude-standard")


def _folders_of(globs: Sequence[str]) -> list[str]:
    folders: set[str] = set()
    for glob in globs:
        folders.update(folders_above(glob))
    return sorted(folders)


def _ignore_all_but(root: str, folders: Sequence[str], globs: Sequence[str]) -> list[str]:
    lines = [f"{root}**"]
    # Git never looks into an ignored folder, so each one on the way to a file has to be let back in.
    lines += [f"!{root}{folder}/" for folder in folders]
    for glob in globs:
        folder, slash, name = glob.rpartition("/")
        lines.append(f"!{root}{folder}{slash}{_any_case(name)}")
    return lines


def _ignore_denied(root: str, folders: Sequence[str], denied: Sequence[str]) -> list[str]:
    top_folders = [folder for folder in folders if "/" not in folder]
    lines = []
    for folder in top_folders:
        lines += [f"{root}{folder}/**/{_any_case(name)}" for name in denied]
    return lines


def _any_case(name: str) -> str:
    """Turn `*.md` into `*.[mM][dD]`."""
    return re.sub(r"[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", name)
