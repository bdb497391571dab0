"""Time the commands that merge, on changes of growing size. The time should grow no faster than the change.

python benchmarks/merging.py [SIZE ...]
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed import MEMGIT, run

MEMORY = "memory/MEMORY.md"
KEPT_ENTRIES = 10
SYLLABLES = "ba ko mi tu ren sol vik dar len pho".split()


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder: Path, text: str) -> None:
    (folder / MEMORY).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "write")


def make_clones(folder: Path, size: int) -> tuple[Path, Path]:
    """Return two clones of a store whose one section has `size` entries too many."""
    chance = random.Random(size)

    def words() -> str:
        return " ".join("".join(chance.choices(SYLLABLES, k=4)) for _ in range(6))

    git(folder, "init", "-q", "--bare", "-b", "main", "remote.git")
    first, second = folder / "first", folder / "second"
    for clone in (first, second):
        git(folder, "clone", "-q", "remote.git", clone.name)
        git(clone, "symbolic-ref", "HEAD", "refs/heads/main")
        git(clone, "config", "user.name", "bench")
        git(clone, "config", "user.email", "bench@example.invalid")
    (first / "memory/logs").mkdir(parents=True)
    (first / ".memgit").mkdir()
    settings = f'layout = "aeon"\n[flush]\nmax_section_entries = {KEPT_ENTRIES}\n'
    (first / ".memgit/config.toml").write_text(settings)
    commit(first, "# Memory\n\n## Lessons Learned\n" + "".join(f"- {words()} ok\n" for _ in range(size + KEPT_ENTRIES)))
    git(first, "push", "-qu", "origin", "main")
    git(second, "pull", "-q", "origin", "main")
    return first, second


def move_by_flush(clone: Path) -> str:
    run(clone, [MEMGIT, "flush", "--force", "--only", "overflow"])
    return git(clone, "log", "-1", "--format=%H", "--grep=^Memory-Op: move")


def undo_of_moves(first: Path, second: Path) -> float:
    moved = move_by_flush(first)
    run(first, [MEMGIT, "add", "Something learned since"])
    return run(first, [MEMGIT, "undo", moved]).seconds


def sync_of_moves_and_rewordings(first: Path, second: Path) -> float:
    move_by_flush(first)
    git(first, "push", "-q")
    commit(second, (second / MEMORY).read_text().replace(" ok\n", " fine\n"))
    return run(second, [MEMGIT, "sync"]).seconds


def restore_of_a_wipe(first: Path, second: Path) -> float:
    commit(first, "# Memory\n\n## Lessons Learned\n- Something learned since\n")
    return run(first, [MEMGIT, "check", "--restore"]).seconds


CASES: list[Callable[[Path, Path], float]] = [undo_of_moves, sync_of_moves_and_rewordings, restore_of_a_wipe]


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [150, 500, 1500, 5000]
    for case in CASES:
        times = []
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                times.append(f"{size}: {case(*make_clones(Path(folder), size)):.2f} s")
        print(f"{case.__name__.replace('_', ' '):30}", "   ".join(times), flush=True)


if __name__ == "__main__":
    main()
