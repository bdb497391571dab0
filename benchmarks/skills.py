"""Measure the CPU time of the `skills` commands, start-up and git included: `python benchmarks/skills.py 100 1000`."""

import resource
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

RUNS = (
    ("first sweep", 0, "sweep"),
    ("sweep, nothing due", 1, "sweep"),
    ("record", 1, "record skill-1"),
    ("list", 1, "list"),
    ("catalog", 20, "catalog"),
    ("sweep, every skill goes stale", 40, "sweep"),
    ("sweep, every skill is archived", 100, "sweep"),
)


def write_home(root: Path, count: int) -> None:
    (root / "memories").mkdir()
    (root / "memories/MEMORY.md").touch()
    for n in range(count):
        folder = root / f"skills/group-{n % 10}/skill-{n}"
        (folder / "scripts").mkdir(parents=True)
        steps = "".join(f"{k}. Run step {k} of task {n}, and do not skip the checks if it fails.\n" for k in range(30))
        claim = "" if n % 10 else "\nThe browser tool does not work here.\n"
        (folder / "SKILL.md").write_text(f"---\nname: skill-{n}\ndescription: Does task {n}\n---\n\n{steps}{claim}")
        (folder / "scripts/run.sh").write_text(f"echo {n}\n")


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def seconds(root: Path, day: int, *words: str) -> float:
    today = date(2026, 1, 1) + timedelta(days=day)
    command = [sys.executable, "-m", "memgit", "-C", str(root), "--today", str(today), *words]
    start = cpu_seconds()
    subprocess.run(command, check=True, capture_output=True)
    return cpu_seconds() - start


for count in map(int, sys.argv[1:] or ["100", "1000"]):
    with tempfile.TemporaryDirectory() as home:
        write_home(Path(home), count)
        seconds(Path(home), 0, "init")
        for label, day, words in RUNS:
            print(f"{count:5} skills  {seconds(Path(home), day, 'skills', *words.split()):6.2f} s  {label}", flush=True)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        print(f"{count:5} skills  {peak:6} MiB at most, so far")
