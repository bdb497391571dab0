"""Time `recall find`, `save` and `event` on stores of 500 and 5,000 notes. Run: python benchmarks/recall.py"""

import itertools
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from memgit.recall.dates import format_day
from memgit.recall.note import Draft, format_note

RUNS = 5
NOTES_IN_A_SERIES = 4
WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprstvz", "aiou", "bdklmnprt", "aiou", "lmnr")]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
IDENTITY = {f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
chance = random.Random(1)


def sentence(length):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=length)) + "."


def memgit(root, *args):
    """Return the seconds that a command took, on the clock and of CPU time."""

    def clocks():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    before = clocks()
    command = [sys.executable, "-m", "memgit", "-C", root, *args]
    subprocess.run(command, env=os.environ | IDENTITY, check=True, capture_output=True)
    return [end - start for start, end in zip(before, clocks(), strict=True)]


def build(root, count):
    folder = Path(root, "memories/recall")
    folder.mkdir(parents=True)
    index = []
    for n in range(count):
        series, number = divmod(n, NOTES_IN_A_SERIES)
        file, when = f"Fix-{WORDS[series]}-{number + 1}.md", datetime(2024, 1, 1) + timedelta(hours=3 * n)
        draft = Draft(sentence(5), when, when, sentence(70), (sentence(10),), sentence(15), conversation=f"c{n}")
        (folder / file).write_text(format_note(draft))
        index.append(("\n" if n and not number else "") + f"{file}\n{format_day(when.date())}\n")
    (folder.parent / "MEMORY-INDEX.md").write_text("".join(index))
    memgit(root, "init")


def save(name):
    times = ("--start", "2026-05-10T09:00", "--end", "2026-05-10T09:30")
    return ("save", name, "--title", sentence(5), *times, "--summary", sentence(70))


CASES = {
    "find": lambda run: ("find", f"{WORDS[40]} {WORDS[900]}"),
    "save, existing series": lambda run: save(f"Fix-{WORDS[run]}"),
    "save, new series": lambda run: save(f"Plan-{WORDS[-1 - run]}"),
    "event": lambda run: ("event", f"talk{run}", "--prompt", "hello"),
}

for count in (500, 5000):
    with tempfile.TemporaryDirectory() as root:
        build(root, count)
        for label, words in CASES.items():
            timings = [memgit(root, "recall", *words(run)) for run in range(RUNS)]
            wall, cpu = map(statistics.median, zip(*timings, strict=True))
            print(f"{count:5} notes  {label:22} {wall:5.2f} s  ({cpu:.2f} s of CPU)")
