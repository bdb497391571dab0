"""Fit every Nth version of a store's hot file to its budget with no judge, and check that no meaning could change.

Each version is checked out in a scratch clone, on the day of its commit. Afterwards every entry must be whole in
the hot file, or whole in a topic under its own headings. A line that is new in the hot file must be a pointer, a
label, or a row with all its identifiers and statuses. The checks share no wording rules with the code they test.

    python benchmarks/budget.py PATH [--every N] [--at COMMIT] [--show]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date

from memgit import Store
from memgit.api import open_workspace
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role, Unit

SHORT_LINE = re.compile(r"(?P<words>.*) \(see `[^`]+`\)(?P<row> \|)?", re.DOTALL)
POINTER = re.compile(r"(?i).*\b(?:older|more|archived)\b.*\.md")
IDENTIFIER = re.compile(r"#\d+\b|\b(?!SHA|UTF|ISO)[A-Z]{2,}-\d+\b|\d{4}-\d\d-\d\d")
STATES = "open|merged|unmerged|closed|done|failed|reverted|pending|exceeded"
# In the story of a row, such a word is its status if it is in capitals or closely follows a ticket.
STATUS = re.compile(rf"\b({STATES.upper()})\b(?!-)|#\d+[^.;#]{{0,60}}?(?<![\w-])({STATES})(?![\w-])")
MAX_LABEL_WORDS = 4
IDENTITY = {f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout.strip()


def words_of(text):
    return set(re.findall(r"\w+", text.casefold()))


def is_under_its_headings(original, copy):
    """A topic's title may stand for a heading, and may be the agent's own spelling of it."""
    headings = words_of(" ".join(copy.headings))
    return all(words_of(title) & headings for title in original.headings[1:] if words_of(title))


def stands_safely_for(line, whole):
    short = SHORT_LINE.fullmatch(line.text)
    if not short or line.headings != whole.headings:
        return False
    if not short["row"]:
        is_label = whole.text.replace("**", "").startswith((f"{short['words']}:", f"{short['words']} —"))
        return is_label and len(short["words"].split()) <= MAX_LABEL_WORDS
    needed = IDENTIFIER.findall(whole.text) + ["".join(groups) for groups in STATUS.findall(whole.text)]
    return all(part in line.text for part in needed)


def check_version(store, path, counts):
    """Run the budget's steps, add to `counts`, and return what is wrong."""
    before = open_workspace(store).snapshot().document(path).entries
    store.flush(only=["overflow", "budget"])
    snapshot = open_workspace(store).snapshot()
    hot = snapshot.document(path).entries
    in_topics = snapshot.entries(Role.TOPIC)
    staying = {(entry.headings, entry.raw) for entry in hot}
    left = [entry for entry in before if (entry.headings, entry.raw) not in staying]
    old_lines = {entry.raw for entry in before}
    new = [entry for entry in hot if entry.raw not in old_lines]

    faults = []
    for entry in left:
        is_whole = any(copy.text == entry.text and is_under_its_headings(entry, copy) for copy in in_topics)
        if not is_whole and not POINTER.match(entry.text):
            faults.append(f"not whole in any topic: {entry.text[:80]}")
    for line in new:
        if any(stands_safely_for(line, whole) for whole in left):
            counts["short rows" if line.text.startswith("|") else "labels"] += 1
        elif SHORT_LINE.fullmatch(line.text) or not POINTER.match(line.text):
            faults.append(f"unsafe line left behind: {line.text[:80]}")
    for budget in measure_budgets(snapshot, path):
        if budget.unit == Unit.LINE_LENGTH:
            counts["long entries kept whole"] += sum(max(map(len, e.raw.split("\n"))) > budget.limit for e in hot)
        elif budget.excess and budget.force is not Force.ADVICE:
            faults.append(f"over budget: {budget}")
    if store.flush(only=["overflow", "budget"]).changes:
        faults.append("a second run changed it again")
    counts.update({"versions": 1, "entries": len(before), "moved": len(left), "faults": len(faults)})
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", help="a store at the top of a git repository with its full history")
    parser.add_argument("--every", type=int, default=10, help="take every Nth version (default: 10)")
    parser.add_argument("--at", help="take only the version at this commit")
    parser.add_argument("--show", action="store_true", help="print each hot file as it ends up")
    options = parser.parse_args()

    counts = Counter()
    with tempfile.TemporaryDirectory() as clone:
        git(options.path, "clone", "-q", ".", clone)
        snapshot = open_workspace(Store(clone)).snapshot()
        path = snapshot.path_of(Role.HOT)
        versions = git(clone, "log", "--reverse", "--format=%h", "--", path).split()
        for commit in [options.at] if options.at else versions[:: options.every]:
            git(clone, "checkout", "-q", "-f", "-B", "trial", commit)
            today = date.fromisoformat(git(clone, "log", "-1", "--format=%as"))
            store = Store(clone, today=today, env=os.environ | IDENTITY)
            size = len(open_workspace(store).snapshot().read(path) or b"")
            store.init(layout=snapshot.layout.name)
            faults = check_version(store, path, counts)
            after = open_workspace(store).snapshot()
            print(f"{commit} {today} {size:6,} -> {len(after.read(path) or b''):6,} bytes", *faults, sep="\n    ")
            if options.show:
                print(after.text(path))
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    sys.exit(bool(counts["faults"]))


if __name__ == "__main__":
    main()
