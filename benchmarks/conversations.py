"""Time `blame` on a Claude Code memory with a gigabyte of transcripts, in turn with the same memory with none.

    python benchmarks/conversations.py [--megabytes N] [--files N] [--runs N]

The times are CPU times. The transcripts are invented, and deleted afterwards.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from speed import MEMGIT, Cost, compare, run
from stores import Author
from transcripts import DAYS, START, Talk, records_folder, write_note

import memgit


class Project:
    def __init__(self, home: Path, megabytes: int, files: int) -> None:
        """Build in another process, because a child's peak memory starts from this one's."""
        script = Path(__file__).with_name("transcripts.py")
        subprocess.run([sys.executable, script, home, str(megabytes), str(files)], check=True)
        self.memory = records_folder(home) / "memory"
        self._home = home
        self._live = max(self.memory.parent.glob("*.jsonl"), key=os.path.getmtime, default=Path(os.devnull))
        self._author = Author()
        self._author.random.seed(2)
        self._now = START + timedelta(2 * DAYS)

    def blame(self) -> Cost:
        isolated = ["env", "-i", f"HOME={self._home}", f"PATH={os.environ['PATH']}", "GIT_CONFIG_NOSYSTEM=1"]
        cost = run(self.memory, [*isolated, MEMGIT, "blame"])
        return cost._replace(seconds=cost.cpu_seconds)

    def blame_after_turns(self) -> Cost:
        self._talk()
        return self.blame()

    def blame_after_note(self) -> Cost:
        name = f"note-{self._now:%d%H%M}"
        fact = self._talk(name)
        write_note(self.memory, name, fact, self._now - timedelta(minutes=1))
        return self.blame()

    def _talk(self, note: str = "") -> str:
        """Add a few turns to the last conversation, and return the fact that the user gives in them."""
        fact = self._author.fact()
        with self._live.open("a") as stream:
            talk = Talk(stream, self._home, self._author, self._now)
            talk.user(fact)
            talk.tool("Bash", f"{self._now}\n" * 50, command="date")
            if note:
                talk.tool("Write", "File created", file_path=str(self.memory / f"{note}.md"), content=fact)
            talk.model("Done.")
        self._now += timedelta(minutes=5)
        return fact


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    compileall.compile_dir(Path(memgit.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        full = Project(Path(folder) / "full", options.megabytes, options.files)
        bare = Project(Path(folder) / "bare", 0, 0)
        print(f"{'blame, with transcripts : with none':58} {'ms':>8} {'ms':>8} {'ratio':>6} {'MB':>5} {'target':>6}")
        compare("first run", full.blame, bare.blame, None, 1)
        compare("repeated", full.blame, bare.blame, 2, options.runs)
        compare("after a few turns and a new note", full.blame_after_note, bare.blame_after_note, 2, options.runs)
        compare(
            "after a few more turns, on the day of those notes",
            full.blame_after_turns,
            bare.blame_after_turns,
            2,
            options.runs,
        )
        index_bytes = sum(file.stat().st_size for file in full.memory.glob(".git/memgit/*.sqlite"))
        print(f"The index takes {index_bytes / 10**6:.0f} MB.")


if __name__ == "__main__":
    main()
