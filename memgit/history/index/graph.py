"""Every commit that the index has met, with the store's files that it changed.

Commits are numbered as they are met, parents first. Most follow the number before theirs, and only the others, the
*joints*, list their parents. So the ancestors of a commit are found a run of numbers at a time, in any branch.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from memgit.git.commits import FileChange
from memgit.git.repo import Repo
from memgit.history.index.database import Database
from memgit.history.index.intake import read_new_commits, require_same_replacements
from memgit.store.layouts import Layout, Role

_CACHED_WALKS = 64

Reading = Literal["has_writes", "appends"]
"""What two versions are compared for. A log is read both ways once `blame` is asked about its own lines."""


class Node(NamedTuple):
    number: int
    id: str
    rank: int
    """Larger than that of any ancestor, and otherwise its time. Unlike `number`, it is the same in every index."""


class Row(NamedTuple):
    """What one commit changed in one file, against the parent at that position."""

    role: str
    number: int
    parent: int
    path: str
    old: str | None
    new: str | None
    has_writes: int | None
    appends: int | None
    """Whether it only adds to the end of the file. Both are None until the versions have been compared for that."""

    @property
    def change(self) -> FileChange:
        return FileChange(self.path, self.old, self.new)


Follow = Callable[[int, Sequence[int]], Sequence[int]]
"""Given a commit and its parents, returns those that a walk goes on to."""


class CommitGraph:
    """Commits are named by their full ids. One that is new is read first, with its new ancestors."""

    def __init__(self, database: Database, repo: Repo, layout: Layout) -> None:
        self._database = database
        self._repo = repo
        self._layout = layout
        self._nodes: dict[str, Node] = {}
        self._joints: dict[int, list[int]] = {}
        self._joint_numbers: list[int] = []
        self._last_loaded = 0
        self._rows: dict[Role, list[Row]] = {}
        self._data_version: object = None
        self.ancestors = lru_cache(maxsize=_CACHED_WALKS)(self._find_ancestors)
        self.first_parents = lru_cache(maxsize=_CACHED_WALKS)(self._find_first_parents)
        self.line_of_file = lru_cache(maxsize=_CACHED_WALKS)(self._find_line_of_file)
        self._merged: dict[Role | None, set[tuple[int, int, str]]] = {}
        require_same_replacements(database, repo)

    def node(self, commit: str) -> Node:
        if commit not in self._nodes:
            query = "SELECT number, id, rank FROM commits WHERE id = ?"
            if not self._database.run(query, commit):
                read_new_commits(self._database, self._repo, self._layout, commit)
            (node,) = map(Node._make, self._database.run(query, commit))
            self._nodes[commit] = node
            self._load_joints(node.number)
        return self._nodes[commit]

    def nodes_at(self, numbers: Iterable[int]) -> list[Node]:
        """Return those commits, newest first."""
        rows = self._database.select_among("SELECT number, id, rank FROM commits WHERE number IN", list(numbers))
        return sorted(map(Node._make, rows), key=lambda node: (node.rank, node.id), reverse=True)

    def parents(self, number: int) -> list[int]:
        return self._joints.get(number, [number - 1])

    def last_landed_by(self, tip: str, day: date) -> str | None:
        """Return the latest commit on the first-parent line that was made by the end of `day`."""
        last = self.node(tip).number
        on_line = self.first_parents(last)
        query = "SELECT number, id FROM commits WHERE number <= ? AND landed <= ? ORDER BY number DESC"
        found = self._database.first_that(query, (last, day.toordinal()), lambda row: on_line[row[0]])
        return found[1] if found else None

    def changes_of(self, commit: str, roles: Collection[Role]) -> list[FileChange]:
        """Return what a commit changed against its first parent."""
        query = "SELECT path, old, new FROM changes WHERE number = ? AND parent = 0 AND role IN"
        number = self.node(commit).number
        return sorted(map(FileChange._make, self._database.select_among(query, list(roles), number)))

    def last_change(self, tip: str, roles: Collection[Role]) -> str | None:
        """Return the latest commit on the first-parent line that changed a file of `roles`."""
        last = self.node(tip).number
        on_line = self.first_parents(last)
        query = "SELECT number FROM changes WHERE role = ? AND number <= ? AND parent = 0 ORDER BY number DESC"
        found = [self._database.first_that(query, (role, last), lambda row: on_line[row[0]]) for role in roles]
        return next((node.id for node in self.nodes_at(row[0] for row in found if row)), None)

    def rows(self, tip: str, roles: Collection[Role]) -> list[Row]:
        """Return the changes that `tip` and its ancestors made to the files of `roles`."""
        last = self.node(tip).number
        # Another process may have compared them since, and then `unread` names none.
        data_version = self._database.run("PRAGMA data_version")
        if data_version != self._data_version:
            self._data_version = data_version
            self._rows.clear()
        for role in roles:
            if role not in self._rows:
                self._rows[role] = list(
                    map(Row._make, self._database.run("SELECT * FROM changes WHERE role = ?", role))
                )
        is_ancestor = self.ancestors(last)
        return [row for role in roles for row in self._rows[role] if row.number <= last and is_ancestor[row.number]]

    def unread(self, tip: str, roles: Collection[Role], reading: Reading) -> list[Row]:
        """Return those of `rows` that have not had this reading yet, oldest first."""
        last = self.node(tip).number
        query = (
            f"SELECT * FROM changes INDEXED BY lacking_{reading} WHERE {reading} IS NULL AND number <= ? AND role IN"
        )
        rows = map(Row._make, self._database.select_among(query, list(roles), last))
        is_ancestor = self.ancestors(last)
        return sorted((row for row in rows if is_ancestor[row.number]), key=lambda row: row.number)

    def mark_read(self, rows: Iterable[Row], reading: Reading, true_of: Collection[Row]) -> None:
        """Record, inside a transaction, that these were compared, and what was found."""
        self._database.run_for_each(
            f"UPDATE changes SET {reading} = ? WHERE role = ? AND number = ? AND parent = ? AND path = ?",
            [(row in true_of, row.role, row.number, row.parent, row.path) for row in rows],
        )
        self._rows.clear()

    def history(self, tip: str, roles: Collection[Role], after: str | None) -> list[tuple[str, list[FileChange]]]:
        """Return the commits that are no merges with their changes, newest first, as `git log -- FILES` would.

        Like git, it passes over the rest of a merge that took all these files from one parent.
        """
        seen = self.ancestors(self.node(after).number) if after else b""
        rows = self.rows(tip, roles)
        differing = {(row.number, row.parent) for row in rows}

        def follow(number: int, parents: Sequence[int]) -> Sequence[int]:
            unchanged = [parent for position, parent in enumerate(parents) if (number, position) not in differing]
            return unchanged[:1] or parents

        is_reached = self._reach(self.node(tip).number, follow)
        shown = []
        for row in rows:
            is_seen = row.number < len(seen) and seen[row.number]
            if is_reached[row.number] and not is_seen and len(self.parents(row.number)) <= 1:
                shown.append(row)
        return self._by_commit(shown)

    def mainline(self, tip: str, roles: Collection[Role]) -> list[tuple[str, list[FileChange]]]:
        """Return the commits of the first-parent line with their changes, newest first."""
        on_line = self.first_parents(self.node(tip).number)
        return self._by_commit(row for row in self.rows(tip, roles) if not row.parent and on_line[row.number])

    def every_change(self, tip: str, roles: Collection[Role], start: str) -> list[tuple[str, list[FileChange]]]:
        """Return every commit on any branch that changed a path with that `start`, newest first."""
        return self._by_commit(row for row in self.rows(tip, roles) if not row.parent and row.path.startswith(start))

    def _by_commit(self, rows: Iterable[Row]) -> list[tuple[str, list[FileChange]]]:
        changes = defaultdict(list)
        for row in rows:
            changes[row.number].append(row.change)
        return [(node.id, sorted(changes[node.number])) for node in self.nodes_at(changes)]

    def _find_ancestors(self, number: int) -> bytes:
        return self._reach(number, lambda _, parents: parents)

    def _find_first_parents(self, number: int) -> bytes:
        return self._reach(number, lambda _, parents: parents[:1])

    def _find_line_of_file(self, number: int, path: str) -> bytes:
        """Like `first_parents`, but where a merge took the whole file from another parent, go on with that one."""
        role = self._layout.role_of(path)
        if role not in self._merged:
            merges = [joint for joint, parents in self._joints.items() if len(parents) > 1]
            query = "SELECT number, parent, path FROM changes WHERE role = ? AND number IN"
            self._merged[role] = set(self._database.select_among(query, merges, role))
        differing = self._merged[role]

        def follow(joint: int, parents: Sequence[int]) -> Sequence[int]:
            unchanged = [parent for position, parent in enumerate(parents) if (joint, position, path) not in differing]
            return (unchanged or parents)[:1]

        return self._reach(number, follow)

    def _reach(self, tip: int, follow: Follow) -> bytes:
        """Return a flag for each number up to `tip`, which is set if a walk from there meets it."""
        is_reached = bytearray(tip + 1)
        pending = [tip]
        while pending:
            last = pending.pop()
            if not is_reached[last]:
                joint = self._joint_numbers[bisect_right(self._joint_numbers, last) - 1]
                is_reached[joint : last + 1] = b"\1" * (last + 1 - joint)
                pending += follow(joint, self._joints[joint])
        return bytes(is_reached)

    def _load_joints(self, up_to: int) -> None:
        if up_to <= self._last_loaded:
            return
        query = "SELECT number, parents FROM commits WHERE parents IS NOT NULL AND number > ? AND number <= ?"
        for number, parents in self._database.run(f"{query} ORDER BY number", self._last_loaded, up_to):
            self._joints[number] = list(map(int, parents.split()))
            self._joint_numbers.append(number)
        self._last_loaded = up_to
        self._merged.clear()
        self._rows.clear()
