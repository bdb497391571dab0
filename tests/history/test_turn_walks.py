"""Whatever happens to the transcripts, the index answers as a plain reading of them does."""

import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from memgit.conversations.turns import Speaker
from memgit.history.turns.library import Scope
from memgit.text.search_terms import search_terms
from tests.history.turn_reference import Reference, opened, turn_files

WALKS = int(os.environ.get("MEMGIT_TEST_WALKS", "6"))
STEPS = 30
WORDS = "till relay kiosk label pallet ledger crate dock scale 7011 7012 2525".split()
DAYS = ["2026-01-03", "2026-01-04"]
MOMENTS = [datetime(2026, 1, day, 8, tzinfo=UTC) + timedelta(seconds=gap) for day in (3, 4) for gap in (2, 6)]
SPEAKERS = [frozenset(Speaker), frozenset({Speaker.USER}), frozenset({Speaker.MODEL, Speaker.TOOL})]


class Walk:
    def __init__(self, project, seed):
        self.project = project
        self.chance = random.Random(seed)
        self.talks = [project.talk(f"c{number}", DAYS[number % 2]) for number in range(4)]
        self._unwritten = {}
        self._seconds = 0

    def words(self):
        return " ".join(self.chance.choices(WORDS, k=self.chance.randint(1, 6)))

    def step(self):
        talk = self.chance.choice(self.talks)
        with talk.file.open("ab") as stream:
            stream.write(self._unwritten.pop(talk.id, b""))
        changes = [self.speak] * 5 + [self.tear, self.cut, self.drop_row, self.mask, self.fork, self.delete]
        self.chance.choice(changes)(talk)
        # A file system's clock may not tick between two steps.
        self._seconds += 1
        if talk.file.exists():
            os.utime(talk.file, (self._seconds, self._seconds))

    def speak(self, talk):
        """A call may have its result in a later step."""
        for _ in range(self.chance.randint(1, 5)):
            file = self.chance.choice(["/srv/till.ini", str(self.project.memory.root / "MEMORY.md")])
            roll = self.chance.random()
            if talk.last_call and roll < 0.6:
                talk.row("user", [{"type": "tool_result", "tool_use_id": talk.last_call, "content": self.words()}])
                talk.last_call = None
            elif roll < 0.4:
                talk.call("Read", file_path=file, why=self.words())
            elif roll < 0.8:
                talk.user(self.words())
            else:
                talk.row("assistant", [{"type": "text", "text": self.words()} for _ in range(2)])

    def tear(self, talk):
        talk.user(self.words())
        data = talk.file.read_bytes()
        cut = self.chance.choice([1, 2, 40])
        talk.file.write_bytes(data[:-cut])
        self._unwritten[talk.id] = data[-cut:]

    def cut(self, talk):
        lines = talk.file.read_bytes().splitlines(keepends=True)
        talk.file.write_bytes(b"".join(lines[: self.chance.randint(0, len(lines))]))

    def drop_row(self, talk):
        lines = talk.file.read_bytes().splitlines(keepends=True)
        dropped = self.chance.randint(0, len(lines))
        talk.file.write_bytes(b"".join(lines[:dropped] + lines[dropped + 1 :]))
        self.speak(talk)

    def mask(self, talk):
        """No row moves. An editor may save to a new file, and then the host may go on."""
        word = self.chance.choice(WORDS[:9]).encode()
        masked = talk.file.read_bytes().replace(b" " + word, b" " + b"x" * len(word), 1)
        if self.chance.random() < 0.5:
            talk.file.write_bytes(masked)
            return
        saved = talk.file.with_suffix(".new")
        saved.write_bytes(masked)
        saved.replace(talk.file)
        self.speak(talk)

    def fork(self, talk):
        parent = self.chance.choice(self.talks)
        if parent.file.exists() and parent.id not in self._unwritten:
            talk.file.write_bytes(parent.file.read_bytes())

    def delete(self, talk):
        talk.file.unlink()

    def scope(self):
        conversation = self.chance.choice([None, None, self.chance.choice(self.talks).id])
        until = self.chance.choice([None, None, None, *MOMENTS])
        return Scope(conversation, self.chance.choice(SPEAKERS), until)


@pytest.fixture
def _small_pages(monkeypatch):
    monkeypatch.setattr("memgit.history.index.turns.outlines._PAGE_TURNS", 3)
    monkeypatch.setattr("memgit.history.index.turns.shelves._SHELF_TURNS", 5)
    monkeypatch.setattr("memgit.history.index.turns.shelves._BATCH_TERMS", 8)


@pytest.mark.usefixtures("_small_pages")
@pytest.mark.parametrize("seed", range(WALKS))
def test_every_answer_is_that_of_a_plain_reading(project, seed):
    walk = Walk(project, seed)
    scopes = [walk.scope() for _ in range(6)]
    turns_by_key = {}
    for _ in range(STEPS):
        walk.step()
        with opened(project) as library:
            reference = Reference(library.owner)
            for scope in walk.chance.sample(scopes, 3):
                terms = set(search_terms(walk.words()))
                limit = walk.chance.choice([1, 3, 50])
                of_calls = walk.chance.random() < 0.2
                assert library.rank(terms, scope, limit, of_calls=of_calls) == reference.rank(
                    terms, scope, limit, of_calls
                )
                in_scope = list(filter(scope.has, reference.turns))
                assert turns_by_key.setdefault((scope, library.key(scope)), in_scope) == in_scope
            for turn in walk.chance.sample(reference.turns, min(len(reference.turns), 2)):
                assert library.find(turn.ref, 2) == reference.find(turn.ref, 2)

    with opened(project) as library:
        keys = list(map(library.key, scopes))
    for file in turn_files(project):
        file.unlink()
    with opened(project) as library:
        assert list(map(library.key, scopes)) == keys
