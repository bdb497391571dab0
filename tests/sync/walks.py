"""Seeded random work on three clones, with entries that look alike, or are equal under different headings."""

import random
import re
from collections import Counter
from datetime import datetime, timedelta

import memgit
from tests.support import MEMORY, Sandbox
from tests.sync.oracle import Fact, Hub, Ledger, Sync

CONFIG = "format = 1\n[flush]\nmax_daily_logs = 3\nmax_section_entries = 4\n"
NAMES = "shop blog wiki forum docs mail chat maps".split()
LONG_NAMES = NAMES[:2]
"""What is said of these is too long for the index, so a flush moves it and leaves a short line."""
PLACES = [
    (MEMORY, "Lessons Learned"),
    (MEMORY, "Staging"),
    (MEMORY, "Production"),
    ("memory/topics/east.md", "East"),
    ("memory/topics/west.md", "West"),
]
ACTIONS = [
    *["add"] * 4,
    *["edit", "forget", "note", "flush"] * 2,
    *["replace_by_hand", "reword_by_hand", "move_by_hand", "gc", "rotate", "undo", "squash"],
    *["sync"] * 4,
]


def lesson(name, seconds=5):
    if name in LONG_NAMES:
        return f"The {name} deploy: it needs {seconds} seconds of warm-up, and {'so on ' * 50}forth"
    return f"The {name} deploy needs {seconds} seconds of warm-up"


def first_files():
    files = {".memgit/config.toml": CONFIG, MEMORY: "# Memory\n*Last consolidated: 2026-01-18*\n"}
    for path, section in PLACES:
        title = f"\n## {section}\n" if path == MEMORY else f"# {section}\n"
        names = NAMES[2:6] if section == "Lessons Learned" else NAMES[2:4]
        files[path] = files.get(path, "") + title + "".join(f"- {lesson(name)}\n" for name in names)
    return files


class Clock:
    """One for all clones. It ticks at every step, and gives numbers that no entry has had."""

    def __init__(self):
        self.now = datetime(2026, 1, 20, 9)
        self.number = 10

    def next_number(self):
        self.number += 1
        return self.number


class Clone(Sandbox):
    def __init__(self, root, clock):
        super().__init__(root)
        self.clock = clock

    def env(self, day=None):
        when = f"{self.clock.now.isoformat()}+00:00"
        return super().env() | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}

    @property
    def store(self):
        return memgit.Store(self.root, today=self.clock.now.date(), env=self.env())

    def entries(self):
        """Leave out the short lines, which only stand for other entries."""
        return [entry for entry in self.store.list() if "(see `" not in entry.text]

    def facts(self):
        return [fact_of(entry) for entry in self.entries()]

    def log_lines(self):
        logs = (self.root / "memory/logs").rglob("*.md")
        return {line for file in logs for line in file.read_text().splitlines()} - {""}


def fact_of(entry):
    return Fact(entry.text, (entry.path, entry.section))


class Machine:
    """Each action does one thing to the clone, and tells the ledger what it meant."""

    def __init__(self, clone, hub, chance):
        self.clone = clone
        self.ledger = Ledger(hub)
        self.chance = chance
        self.start = clone.head

    def some_entry(self):
        """Of two repeats in one place, nothing says which is which."""
        entries = [entry for entry in self.clone.entries() if entry.text.startswith("The ")]
        copies = Counter(map(fact_of, entries))
        return self.chance.choice([entry for entry in entries if copies[fact_of(entry)] == 1])

    def some_new_fact(self, *, unlike=None):
        facts = [Fact(lesson(name), place) for name in NAMES if name != unlike for place in PLACES]
        present = self.ledger.state.values()
        return self.chance.choice([fact for fact in facts if fact not in present])

    def reworded(self, entry):
        return re.sub(r"\d+", str(self.clone.clock.next_number()), entry.text, count=1)

    def add(self):
        fact = self.some_new_fact()
        store = self.clone.store
        sources = [store.note("work", fact.words).ref] if self.chance.random() < 0.3 else []
        store.add(fact.words, sources=sources, file=fact.place[0], section=fact.place[1])
        self.ledger.add(fact, "command")

    def edit(self):
        entry = self.some_entry()
        words = self.reworded(entry)
        self.clone.store.edit(entry.where, words)
        self.ledger.write(self.ledger.token_of(fact_of(entry)), fact_of(entry)._replace(words=words), "command")

    def forget(self):
        entry = self.some_entry()
        retracts = self.chance.random() < 0.2
        self.clone.store.forget(entry.where, retract=retracts)
        self.ledger.write(self.ledger.token_of(fact_of(entry)), None, "command")
        if retracts:
            self.ledger.retracted.add(entry.text)

    def note(self):
        self.clone.store.note("work", f"Lesson: {lesson(self.chance.choice(NAMES))}")

    def set_line(self, entry, line):
        lines = self.clone.read(entry.path).splitlines(keepends=True)
        lines[entry.line - 1] = line
        self.clone.write({entry.path: "".join(lines)})

    def append_line(self, fact):
        path, section = fact.place
        text = self.clone.read(path) if (self.clone.root / path).exists() else ""
        found = re.search(rf"(?m)^#+ {section}\n+(?:- .*\n+)*", text)
        head, tail = (text[: found.end()], text[found.end() :]) if found else (f"{text}\n## {section}\n", "")
        self.clone.write({path: head.rstrip("\n") + f"\n- {fact.words}\n" + ("\n" + tail if tail else "")})

    def commit_by_hand(self):
        """Return how: as a capture, or with plain git."""
        if self.chance.random() < 0.5:
            self.clone.store.commit()
            return "hand"
        self.clone.commit()
        return "git"

    def replace_by_hand(self):
        """Drop an entry and write a look-alike, in one commit."""
        entry = self.some_entry()
        fact = self.some_new_fact(unlike=entry.text.split()[1])
        old = fact_of(entry)
        is_last = [found for found in self.clone.facts() if found.place == old.place][-1] == old
        is_in_place = is_last and fact.place == old.place
        if is_in_place and fact in self.ledger.past:
            # This would be as much a rewording as the return of another entry.
            return
        self.set_line(entry, "")
        self.append_line(fact)
        how = self.commit_by_hand()
        if is_in_place:
            # The file is just as if that line had been reworded, so it was.
            self.ledger.write(self.ledger.token_of(old), fact, how)
        else:
            self.ledger.write(self.ledger.token_of(old), None, how)
            self.ledger.add(fact, how)

    def reword_by_hand(self):
        entry = self.some_entry()
        words = self.reworded(entry)
        self.set_line(entry, f"- {words}\n")
        token = self.ledger.token_of(fact_of(entry))
        self.ledger.write(token, fact_of(entry)._replace(words=words), self.commit_by_hand())

    def move_by_hand(self):
        entry = self.some_entry()
        fact = Fact(entry.text, self.chance.choice(PLACES))
        if fact not in self.ledger.state.values():
            self.set_line(entry, "")
            self.append_line(fact)
            self.ledger.write(self.ledger.token_of(fact_of(entry)), fact, self.commit_by_hand())

    def run_job(self, job, how):
        """Read what a job did off each of its commits."""
        result = job()
        for change in result.changes:
            if any(path == MEMORY or "topics" in path for path in change.paths):
                entries = self.clone.store.list(at=change.commit)
                facts = [fact_of(entry) for entry in entries if "(see `" not in entry.text]
                self.ledger.observe(facts, how, {fact_of(entry): entry.sources for entry in entries})

    def flush(self):
        self.run_job(self.clone.store.flush, "upkeep")

    def gc(self):
        self.run_job(self.clone.store.gc, "upkeep")

    def rotate(self):
        self.clone.clock.now += timedelta(self.chance.choice([1, 9, 30]))
        self.clone.store.rotate()

    def undo(self):
        own_commits = self.clone.git("rev-list", "-4", f"{self.start}..HEAD").split()
        target = self.chance.choice(own_commits or ["nothing"])
        head = self.clone.head
        try:
            self.run_job(lambda: self.clone.store.undo(target, partial=self.chance.random() < 0.5), "undo")
        except (memgit.RefusedError, memgit.NotFoundError):
            assert self.clone.head == head
        retracted = self.clone.root / ".memgit/retracted.json"
        text = retracted.read_text() if retracted.exists() else ""
        self.ledger.retracted = {words for words in self.ledger.retracted if f'"{words}"' in text}

    def squash(self):
        """Publish the unpushed commits as one without trailers, and keep the originals, as after a pull request."""
        clone = self.clone
        clone.git("fetch", "-q")
        tip = clone.git("rev-parse", "origin/main")
        if tip != clone.head and clone.git("merge-base", tip, "HEAD") == tip:
            squashed = clone.git("commit-tree", "-p", tip, "-m", "Update memory (#7)", "HEAD^{tree}")
            clone.git("push", "-q", "origin", f"{squashed}:refs/heads/main")
            self.ledger.events = [event._replace(how="git") for event in self.ledger.events]
            self.ledger.publish(dict(self.ledger.state))

    def sync(self):
        expected = Sync(self.ledger)
        keep = None
        try:
            result = self.clone.store.sync()
        except memgit.RefusedError as error:
            assert error.code == "conflict" and expected.has_dispute(), error.message
            keep = self.chance.choice(["local", "remote", "both"])
            result = self.clone.store.sync(keep=[keep])
        notes = [(finding.code, finding.message) for finding in result.findings]
        self.ledger.publish(expected.check(self.clone.facts(), keep, notes))


def walk(tmp_path, origin, seed, steps):
    """Return how often the oracle left an outcome open, by reason."""
    origin.commit(first_files())
    remote = origin.clone(tmp_path / "remote.git", "--bare")
    chance = random.Random(seed)
    clock = Clock()
    clones = [Clone(remote.clone(tmp_path / name).root, clock) for name in "abc"]
    hub = Hub({object(): fact for fact in clones[0].facts()})
    machines = [Machine(clone, hub, chance) for clone in clones]

    plan = [(chance.choice(machines), chance.choice(ACTIONS)) for _ in range(steps)]
    for step, (machine, action) in enumerate(plan + [(machine, "sync") for machine in machines * 2]):
        clone = machine.clone
        print(step, clone.root.name, action)
        clock.now += timedelta(minutes=1)
        log_lines = clone.log_lines()
        getattr(machine, action)()
        facts, meant = Counter(clone.facts()), Counter(machine.ledger.state.values())
        assert facts == meant, (facts - meant, meant - facts)
        assert log_lines <= clone.log_lines()
        assert clone.is_clean

    assert len({clone.head for clone in clones}) == 1
    clone = clones[0]
    assert clone.git("fsck", "--strict", "--no-dangling") == ""
    cited = set(clone.git("log", "--format=%(trailers:key=Memory-Source,valueonly)").split())
    for source in cited.union(*(entry.sources for entry in clone.entries())):
        assert clone.store.source(source)
    return hub.doubts
