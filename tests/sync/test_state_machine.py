"""Seeded random work on two clones. After every step, nothing has gone unaccounted for."""

import random
from datetime import date, timedelta

import pytest

import memgit
from tests.support import MEMORY, Sandbox

CONFIG = "format = 1\n[flush]\nmax_daily_logs = 3\nmax_section_entries = 4\n"
NAMES = "anvil birch cedar dune ember fjord grove heron inlet juniper".split()


class Machine:
    def __init__(self, box, chance):
        self.box = box
        self.chance = chance
        self.day = date(2026, 1, 20)

    @property
    def store(self):
        return memgit.Store(self.box.root, today=self.day, env=self.box.env(str(self.day)))

    def fact(self):
        text = f"Host {self.chance.choice(NAMES)} uses port {self.chance.randrange(1000, 1004)}"
        return text + self.chance.choice(["", "", " behind the proxy", ", and " + "so on " * 60 + "forth"])

    def some_entry(self):
        return self.chance.choice([entry.where for entry in self.store.list()] or ["none"])

    def add(self):
        fact = self.fact()
        sources = [self.store.note("work", fact).ref] if self.chance.random() < 0.7 else []
        category = self.chance.choice([None, None, "tmp"])
        self.store.add(fact, sources=sources, section="Lessons Learned", category=category)

    def note(self):
        self.store.note("work", f"Lesson: {self.fact()}")

    def edit(self):
        self.store.edit(self.some_entry(), self.fact())

    def forget(self):
        self.store.forget(self.some_entry(), retract=self.chance.random() < 0.2)

    def outside_edit(self):
        lines = self.box.read().split("\n")
        bullets = [n for n, line in enumerate(lines) if line.startswith("- ")]
        if bullets and self.chance.random() < 0.5:
            del lines[self.chance.choice(bullets)]
        self.box.write({MEMORY: "\n".join(lines) + f"- {self.fact()}\n"})
        self.store.commit()

    def flush(self):
        self.store.flush()

    def gc(self):
        self.store.gc()

    def rotate(self):
        self.day += timedelta(self.chance.choice([1, 9, 30]))
        self.store.rotate()

    def undo(self):
        self.store.undo(f"HEAD~{self.chance.randrange(4)}", partial=self.chance.random() < 0.5)

    def sync(self):
        self.store.sync(keep=[self.chance.choice(["local", "remote"])])

    def log_lines(self):
        return {
            line for file in (self.box.root / "memory/logs").rglob("*.md") for line in file.read_text().splitlines()
        }


ACTIONS = "add add note note edit forget outside_edit flush flush gc rotate undo sync sync".split()


def walk(tmp_path, origin, seed, steps):
    origin.commit({".memgit/config.toml": CONFIG})
    origin.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    chance = random.Random(seed)
    machines = [Machine(Sandbox(tmp_path / "remote.git").clone(tmp_path / name), chance) for name in "ab"]
    for step in range(steps):
        machine, action = chance.choice(machines), chance.choice(ACTIONS)
        box, head = machine.box, machine.box.head
        entries, lines = {entry.id: entry.text for entry in machine.store.list()}, machine.log_lines()
        try:
            getattr(machine, action)()
        except (memgit.RefusedError, memgit.NotFoundError):
            assert action != "flush"
            assert action == "add" or box.head == head
        named = box.git(
            "log", "--format=%(trailers:key=Memory-Entry,key=Memory-Replaces,valueonly)", f"{head}.."
        ).split()
        now = machine.store.list()
        gone = {text for key, text in entries.items() if key not in {entry.id for entry in now} and key not in named}
        assert not gone, (step, action)
        assert lines - {""} <= machine.log_lines(), (step, action)
        assert box.is_clean, (step, action)
        for source in {source for entry in now for source in entry.sources}:
            assert machine.store.source(source)
    for machine in (*machines, machines[0]):
        machine.sync()
    assert machines[0].box.git("rev-parse", "HEAD^{tree}") == machines[1].box.git("rev-parse", "HEAD^{tree}")
    for machine in machines:
        assert machine.box.git("fsck", "--strict", "--no-dangling") == ""
        for source in set(machine.box.git("log", "--format=%(trailers:key=Memory-Source,valueonly)").split()):
            assert machine.store.source(source)


@pytest.mark.parametrize("seed", range(3))
def test_no_entry_disappears_without_a_commit_that_names_it(aeon, tmp_path, seed):
    walk(tmp_path, aeon, seed, 40)
