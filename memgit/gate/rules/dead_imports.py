"""The rule against `@imports` and links that lead nowhere from an instruction file.

A path in backticks may be an example or another project's, so only `verify` judges it, by the project's history.
"""

from collections.abc import Callable, Iterator

from memgit.formats.pointers import find_imports, find_links, without_code
from memgit.gate.changeset import Changeset, only_new
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.store.instructions import targets_of
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

# A blank to fill in, a file that each user keeps out of git, or one that a package manager brings.
_MAY_BE_ABSENT = lazy_pattern(r"[*{}$<>]|\.\.\.|path/to/|[./]local\.|node_modules/")
_FILE = lazy_pattern(r"[^/]\.[A-Za-z]\w{0,5}$")


def check_imports(changeset: Changeset) -> Iterator[Finding]:
    trees = changeset.trees
    if trees is None:
        return iter(())
    changed = changeset.having(Role.INSTRUCTIONS)
    paths = changeset.after.paths(Role.INSTRUCTIONS) if trees.may_have_deletions else changed
    dead = list(_find_dead(changeset.after, paths, trees.prefix, trees.has))
    # Counted over all these files at once, so that a dead link may move with its entry.
    earlier_paths = sorted({finding.path or "" for finding in dead}.union(changed))
    return only_new(dead, lambda: _find_dead(changeset.before, earlier_paths, trees.prefix, trees.had))


def _find_dead(snapshot: Snapshot, paths: list[str], prefix: str, exists: Callable[[str], bool]) -> Iterator[Finding]:
    for path in paths:
        for entry in snapshot.any_document(path).entries:
            prose = without_code(entry.raw)
            names = dict.fromkeys(find_imports(prose), "imports")
            names |= {name: "links to" for name in find_links(prose) if _FILE.search(name)}
            for name, verb in names.items():
                targets = targets_of(name, prefix + path)
                if targets and not any(map(exists, targets)) and not _MAY_BE_ABSENT.search(name):
                    message = f"this {verb} {name}, which does not exist"
                    fix = "correct the path, or remove it"
                    yield Finding("dead-pointer", "warning", path, entry.line, message, fix, key=(name,))
