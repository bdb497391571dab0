"""Reading several stores with one command, and saying which store each result is from."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from memgit.cli.options import Session
from memgit.commands.coverage import find_no_memory
from memgit.projects.asking import Answers, ask_each, files_first, spell_within
from memgit.projects.joining import join_json, take_best, without_no_memory
from memgit.projects.nearby import NearbyStore, find_everywhere, find_nearby

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence


T = TypeVar("T")
Row = TypeVar("Row")

PRIVATE_MEMORY = "Claude Code's private memory of this project"


class _Section(Session):
    """One store's part of the output. Its heading is printed only once it has a result."""

    def __init__(self, whole: Session, store: NearbyStore) -> None:
        super().__init__(whole.env)
        self.root = str(store.root)
        self.today = whole.today
        self.as_json = whole.as_json
        self.told = whole.told
        self.project = store.project
        kind = f" ({PRIVATE_MEMORY})" if store.is_private else ""
        self._heading = f"==> {self.shortened(store.root)}{kind} <=="

    def say(self, text: str = "", *, lead: str = "", colour: str | None = None, fit: bool = False) -> None:
        self._open()
        super().say(text, lead=lead, colour=colour, fit=fit)

    def say_pieces(self, pieces: Iterable[tuple[str, str | None]], *, ending: str = "\n") -> None:
        self._open()
        super().say_pieces(pieces, ending=ending)

    def remark(self, text: str, level: str = "note") -> None:
        super().remark(text if level == "hint" else f"{self.shortened(self.root)}: {text}", level)

    def _open(self) -> None:
        if self._heading:
            super().say(lead=" ".join(self._heading.splitlines()), colour="magenta")
            self._heading = ""


class Stores:
    """The stores that a command reads. Without `labels` there is only one, and the session itself prints its answer."""

    def __init__(self, session: Session, stores: Sequence[NearbyStore], *, labels: bool) -> None:
        self.session = session
        self.all = stores
        self.labels = labels
        self.left_out: list[NearbyStore] = []
        self.any_has_memory = any(store.has_memory for store in stores)
        self.sessions: dict[NearbyStore, Session] = {
            store: _Section(session, store) if labels else session for store in stores
        }

    @classmethod
    def nearby(cls, session: Session, *, own_only: bool = False) -> Stores:
        """Take the session's store, and in a checkout the others that belong to the project."""
        found = find_nearby(session.workspace(), Path(os.path.realpath(session.named_root or ".")))
        chosen = [store for store in found if store.is_own or not own_only]
        stores = cls(session, chosen, labels=len(chosen) > 1)
        stores.left_out = [store for store in found if store not in chosen]
        return stores

    @classmethod
    def to_read(cls, session: Session, *, own_only: bool = False) -> Stores:
        """As `nearby`, for a command that puts one question to each store, and writes nothing."""
        session.only_read()
        stores = cls.nearby(session, own_only=own_only)
        for store, section in stores.sessions.items():
            if store.root == session.store.root:
                section.store = session.store
        return stores

    @classmethod
    def alone(cls, session: Session) -> Stores:
        return cls(session, [NearbyStore(session.store.root, has_memory=True)], labels=False)

    @classmethod
    def everywhere(cls, session: Session) -> Stores:
        """Take the stores of all Claude Code's projects."""
        return cls(session, find_everywhere(session.env), labels=True)

    def describe(self, store: NearbyStore) -> str:
        return PRIVATE_MEMORY if store.is_private else f"the store in {self.session.shortened(store.root)}"

    def mention_no_memory(self) -> None:
        """Call this for an answer that is empty, which would else pass for a store with nothing to show."""
        if self.labels and self.any_has_memory:
            return
        workspace = self.sessions[self.all[0]].workspace()
        self.session.findings(find_no_memory(workspace, workspace.snapshot()))

    def ask(self, question: Callable[[Session], T]) -> Reading[T]:
        return self._ask([self.all], lambda store: question(self.sessions[store]))

    def ask_about(
        self,
        target: str | None,
        question: Callable[[Session, Any], T],
        *,
        takes_folders: bool = False,
        one_only: bool = False,
    ) -> Reading[T]:
        """`question` is given the target as its store spells it. With `one_only`, the first answer is the last."""
        spelled = {}
        rounds = [list(self.all)]
        if target and self.labels:
            spelled = {one: spell_within(one, target, self.all[0], takes_folders=takes_folders) for one in self.all}
            rounds = files_first(spelled, self.session.env)
        if one_only:
            in_turn = [store for stores in rounds for store in stores]
            rounds = [[store] for store in sorted(in_turn, key=lambda store: not store.has_memory)]
        return self._ask(rounds, lambda store: question(self.sessions[store], spelled.get(store, target)))

    def _ask(self, rounds: Sequence[Sequence[NearbyStore]], question: Callable[[NearbyStore], T]) -> Reading[T]:
        if not self.labels:
            return Reading(self, Answers({self.all[0]: question(self.all[0])}))
        answers = ask_each(rounds, question, self.session.env)
        if self.any_has_memory:
            answers.values = {store: without_no_memory(value) for store, value in answers.values.items()}
        return Reading(self, answers)


class Reading(Generic[T]):
    """What the stores answered. Going through it gives each answer, with the session that prints it."""

    def __init__(self, stores: Stores, answers: Answers[T]) -> None:
        self._stores = stores
        self.answers = answers

    def __iter__(self) -> Iterator[tuple[Session, T]]:
        return ((self._stores.sessions[store], value) for store, value in self.answers.values.items())

    @property
    def values(self) -> list[T]:
        return list(self.answers.values.values())

    @property
    def unasked(self) -> list[Session]:
        """Those of the stores that have memory, and that the question never reached."""
        asked = self.answers.values.keys() | self.answers.errors.keys()
        return [one for store, one in self._stores.sessions.items() if store.has_memory and store not in asked]

    def keep_best(self: Reading[Sequence[Row]], rank: Callable[[Row], Any], limit: int) -> None:
        self.answers.values = dict(take_best(self.answers.values, rank, limit))

    def json(self, shape: Callable[[T], Any] = lambda value: value, *, failure_level: str = "warning") -> bool:
        """Remark on the stores that failed. Then print the answers and return True, if JSON was asked for."""
        whole = self._stores.session
        if not self._stores.labels:
            return whole.json(shape(self.values[0]))
        failures = self.answers.failures(failure_level)
        for store, finding in failures.items():
            self._stores.sessions[store].findings([finding])
        if not whole.as_json:
            return False

        documents = {}
        for store, value in self.answers.values.items():
            documents[str(store.root)] = self._stores.sessions[store].serialise(shape(value))
        for store, finding in failures.items():
            documents[str(store.root)] = self._stores.sessions[store].serialise({"findings": [finding]})
        joined = join_json(documents)
        if "ok" in joined and not self.answers.is_complete:
            joined["ok"] = False
        whole.print_json(joined)
        return True
