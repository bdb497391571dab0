"""Invented Aeon stores for the benchmarks. Scale 1 is about five months of a busy agent."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

LAST_DAY = date(2026, 1, 20)
DAYS = 150
COMMITS_A_DAY = 24
SECTIONS_A_DAY = 8
TOPICS = 9
ENTRIES_A_FILE = 50
_SKILLS = "digest deploy mail billing backup review research support".split()
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Author:
    """Writes facts whose words follow Zipf's law, as real prose does."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self._words = ["".join(self.random.choices(_SYLLABLES, k=3)) for _ in range(8000)]
        total = 0.0
        self._weights = [total := total + 1 / rank for rank in range(1, len(self._words) + 1)]

    def words(self, count: int) -> list[str]:
        return self.random.choices(self._words, cum_weights=self._weights, k=count)

    def fact(self) -> str:
        words = self.words(12)
        subject = " ".join(self.random.choices(self._words, k=2)).capitalize()
        return f"{subject}: {' '.join(words[:6])} {self.random.randrange(10_000)} {' '.join(words[6:])}"


def build_store(folder: Path, scale: int = 1, other_files: int = 0) -> None:
    """Make a repository with 3,600 commits, 150 logs and 500 entries for each unit of `scale`.

    The hot file keeps its size, as its budget demands, and the topic files grow in number. Each unit
    has a few contradictions without sources, so that `resolve` has to walk history at every scale.
    """
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    author = Author()
    hot: list[str] = []
    topics: dict[str, list[str]] = {}
    stream = bytearray()

    def commit(when: datetime, subject: str, files: dict[str, str]) -> None:
        stream.extend(
            f"commit refs/heads/main\ncommitter Agent <agent@example.invalid> {when.timestamp():.0f} +0000\n".encode()
        )
        stream.extend(f"data {len(subject)}\n{subject}\n".encode())
        for path, text in files.items():
            stream.extend(f"M 644 inline {path}\ndata {len(text)}\n{text}\n".encode())

    days, every = DAYS * scale, 0
    start = datetime.combine(LAST_DAY, datetime.min.time(), UTC) - timedelta(days - 1)
    commit(start, "start", {f"src/{n // 100}/{n}.txt": str(n) for n in range(other_files)})
    for number in range(days):
        midnight, log = start + timedelta(number), ""
        for hour in range(COMMITS_A_DAY):
            files = {"memory/cron-state.json": f'{{"run": {number * COMMITS_A_DAY + hour}}}'}
            if hour < SECTIONS_A_DAY:
                facts = [author.fact() for _ in range(10)]
                if number % DAYS in (60, 70):
                    facts[0] = f"Gateway g{number // DAYS} uses port {8000 + 10 * number + hour}"
                log += f"### {_SKILLS[hour]}\n" + "".join(f"- {fact}\n" for fact in facts) + "\n"
                files[f"memory/logs/{midnight.date()}.md"] = log
                every += (TOPICS + 1) * ENTRIES_A_FILE
                if every >= DAYS * SECTIONS_A_DAY:
                    every -= DAYS * SECTIONS_A_DAY
                    files |= _remember(facts[0], hot, topics, author.random)
            commit(midnight + timedelta(hours=hour), "chore: auto-commit", files)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream, check=True)
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


def _remember(fact: str, hot: list[str], topics: dict[str, list[str]], chance: random.Random) -> dict[str, str]:
    """Add a fact to the hot file, and move an old one to a topic when that is full."""
    hot.append(fact)
    files = {}
    if len(hot) > ENTRIES_A_FILE:
        path = f"memory/topics/notes-{sum(map(len, topics.values())) // ENTRIES_A_FILE}.md"
        topics.setdefault(path, []).append(hot.pop(chance.randrange(10)))
        files[path] = "# Notes\n" + "".join(f"- {entry}\n" for entry in topics[path])
        files["memory/topics/index.md"] = "# Reference\n" + "".join(f"* [notes]({p[14:]})\n" for p in topics)
    # An entry keeps its section for life, so the section follows from its text.
    parts = [[entry for entry in hot if sum(entry.encode()) % 5 == part] for part in range(5)]
    sections = (f"\n## Part {n}\n" + "".join(f"- {entry}\n" for entry in part) for n, part in enumerate(parts))
    return {**files, "memory/MEMORY.md": "# Memory\n" + "".join(sections)}


if __name__ == "__main__":
    build_store(Path(sys.argv[1]), *map(int, sys.argv[2:]))
