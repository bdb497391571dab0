"""Time whole memgit processes in turn with their yardsticks, and print the ratios.

    python benchmarks/speed.py [--store CLONEABLE] [--peer] [--runs N] [--skip-large]

`--store` names a real Aeon repository; the default is an invented one of the same size. `--peer` installs
the unrelated PyPI package `memgit` 0.13 in a scratch environment, as the yardstick for `add`.
"""

import argparse
import compileall
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from stores import LAST_DAY

import memgit

MEMGIT = str(Path(sys.executable).with_name("memgit"))
COMMIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "write"]
MAX_MEGABYTES = 300
_serial = count()


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


Work = Callable[[], Cost]


def run(folder: Path, *commands: Sequence[str], stdin: bytes = b"") -> Cost:
    started, peak = time.perf_counter(), 0
    cpu_seconds = 0.0
    for command in commands:
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output)
            child.stdin.write(stdin)
            child.stdin.close()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
            if status:
                output.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{output.read().decode()[-2000:]}")
        peak = max(peak, usage.ru_maxrss)
        cpu_seconds += usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10), cpu_seconds)


def compare(name: str, work: Work, yardstick: Work, target: float | None, runs: int) -> None:
    """Alternate the two, so that a busy moment slows both."""
    costs = [(work(), yardstick()) for _ in range(runs)]
    ours, theirs = (statistics.median(pair[side].seconds for pair in costs) for side in (0, 1))
    peak = max(cost.megabytes for cost, _ in costs)
    verdict = (
        ""
        if target is None
        else f"{target:>6} {'met' if ours <= target * theirs and peak < MAX_MEGABYTES else 'MISSED'}"
    )
    print(f"{name:58} {ours * 1000:8.0f} {theirs * 1000:8.0f} {ours / theirs:6.2f} {peak:5.0f} {verdict}", flush=True)


def build_store(folder: Path, scale: int = 1, other_files: int = 0) -> None:
    """Build in another process, because a child's peak memory starts from this one's."""
    script = Path(__file__).with_name("stores.py")
    subprocess.run([sys.executable, script, folder, str(scale), str(other_files)], check=True)


def adding(store: Path) -> Work:
    return lambda: run(store, [MEMGIT, "add", f"Service s{next(_serial)} listens on port 8443"])


def afresh(store: Path, *args: str) -> Work:
    """Run a command with no cache, and put the store back afterwards."""

    def work() -> Cost:
        shutil.rmtree(store / ".git/memgit", ignore_errors=True)
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=store, text=True).strip()
        cost = run(store, [MEMGIT, *args])
        run(store, ["git", "reset", "-q", "--hard", head])
        return cost

    return work


def after_a_commit(store: Path, *args: str) -> Work:
    """Run a command that has run before, right after an agent has committed a log section and an entry from it."""
    command = [MEMGIT, *args]
    run(store, command)

    def work() -> Cost:
        fact = f"Service s{next(_serial)} listens on port 8443 for the daily report"
        latest_log = max((store / "memory/logs").glob("2*.md"))
        for file, text in ((latest_log, f"\n### deploy\n- {fact}\n"), (store / "memory/MEMORY.md", f"- {fact}\n")):
            with file.open("a") as stream:
                stream.write(text)
        run(store, [*COMMIT, "-a"])
        return run(store, command)

    return work


def install_peer(scratch: Path) -> Work:
    subprocess.run([sys.executable, "-m", "venv", scratch / "peer"], check=True)
    subprocess.run([scratch / "peer/bin/pip", "install", "-q", "memgit==0.13"], check=True, capture_output=True)
    peer, home = str(scratch / "peer/bin/memgit"), scratch / "peer-home"
    home.mkdir()
    isolated = ["env", "-i", f"HOME={home}", f"PATH={os.environ['PATH']}", peer]
    run(home, [*isolated, "init", str(home)])
    return lambda: run(
        home, [*isolated, "add", f"s{next(_serial)}", "Listens on 8443"], [*isolated, "commit", "-m", "x"]
    )


def time_commands(store: Path, peer: Work | None, runs: int) -> None:
    def import_click() -> Cost:
        return run(store, [sys.executable, "-c", "import click"])

    def git_blame() -> Cost:
        return run(store, ["git", "blame", "-C", "memory/MEMORY.md"])

    blame = ["blame", "memory/MEMORY.md"]
    compare("blame, first run : git blame -C", afresh(store, *blame), git_blame, 25, runs)
    run(store, [MEMGIT, *blame])
    compare("blame, repeated : git blame -C", lambda: run(store, [MEMGIT, *blame]), git_blame, 3, runs)
    start = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=store, text=True).strip()
    for args, target in (
        (blame, 4),
        (["verify"], 8),
        (["resolve", "--dry-run"], 8),
        (["report", "-o", f"{store}.html"], 20),
    ):
        compare(f"{args[0]} after a commit : git blame -C", after_a_commit(store, *args), git_blame, target, runs)
        run(store, ["git", "reset", "-q", "--hard", start])
    compare("status, first run : repeated", afresh(store, "status"), lambda: run(store, [MEMGIT, "status"]), None, runs)
    ref = memgit.Store(store).note("benchmark", "Timed.").ref
    compare("source REF : import click", lambda: run(store, [MEMGIT, "source", ref]), import_click, 2, runs)
    (store / "notes.txt").write_text("no memory here\n")
    run(store, ["git", "add", "notes.txt"], [MEMGIT, "hook", "install"])
    hook = [str(store / ".git/hooks/pre-commit")]
    compare("pre-commit hook, no memory : import click", lambda: run(store, hook), import_click, 1.5, runs)
    event = b'{"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "/src/app.py"}}'
    host = [MEMGIT, "hook", "run", "claude-code"]
    compare(
        "Claude Code hook, no memory : import click", lambda: run(store, host, stdin=event), import_click, 1.5, runs
    )
    compare("add : import click", adding(store), import_click, None, runs)
    if peer:
        compare("add : the peer's add and commit", adding(store), peer, 0.5, runs)


def time_growth(scratch: Path, small: Path, runs: int) -> None:
    build_store(wide := scratch / "wide", other_files=50_000)
    build_store(large := scratch / "large", scale=10)
    # Git rereads files that are as new as its index, which only a fresh checkout has.
    time.sleep(1)
    run(wide, ["git", "status", "-s"])
    query = (small / "memory/MEMORY.md").read_text().split("\n- ")[1].split(":")[0]
    for args in (["flush"], ["resolve"], ["search", query], ["check"], ["blame", "memory/MEMORY.md"]):
        timed = [afresh(store, "--today", str(LAST_DAY), *args) for store in (large, small)]
        compare(f"{args[0]}, first run, ten times the store : the store", *timed, 12, min(runs, 3))
    for args, target in (
        (["blame", "memory/MEMORY.md"], 2),
        (["verify"], None),
        (["search", query], 2),
        (["resolve", "--dry-run"], 12),
    ):
        timed = [after_a_commit(store, "--today", str(LAST_DAY), *args) for store in (large, small)]
        compare(f"{args[0]} after a commit, ten times the store : the store", *timed, target, runs)
    compare("add among 50,000 files : add among few", adding(wide), adding(small), 1.5, runs)


def build_long_entry(folder: Path, chars: int) -> Path:
    """Make a store whose one entry, and the log that it came from, is a paragraph of that length."""
    numbers = random.Random(0)
    sentences = [
        f"Order {numbers.randrange(10**7):07} went to bay {numbers.randrange(10**6):06}." for _ in range(chars // 34)
    ]
    (folder / "memory/logs").mkdir(parents=True)
    run(folder, ["git", "init", "-q"])
    for path, heading in ((f"memory/logs/{LAST_DAY}.md", "### orders"), ("memory/MEMORY.md", "# Memory")):
        (folder / path).write_text(f"{heading}\n- {' '.join(sentences)}\n")
        run(folder, ["git", "add", "-A"], COMMIT)
    return folder


def time_long_entry(scratch: Path, runs: int) -> None:
    timed = [afresh(build_long_entry(scratch / f"entry-{chars}", chars), "blame") for chars in (190_000, 47_500)]
    compare("blame, four times the entry : 47,500 characters", *timed, 4, min(runs, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--store")
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--skip-large", action="store_true")
    options = parser.parse_args()
    # An installed package comes compiled, and a checkout may not be.
    compileall.compile_dir(Path(memgit.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer = install_peer(scratch) if options.peer else None
        os.environ.update(HOME=folder, GIT_CONFIG_NOSYSTEM="1")
        build_store(small := scratch / "small")
        subprocess.run(["git", "clone", "-q", options.store or small, scratch / "store"], check=True)
        print(f"{'work : yardstick':58} {'ms':>8} {'ms':>8} {'ratio':>6} {'MB':>5} {'target':>6}")
        time_commands(scratch / "store", peer, options.runs)
        time_long_entry(scratch, options.runs)
        if not options.skip_large:
            time_growth(scratch, small, options.runs)


if __name__ == "__main__":
    main()
