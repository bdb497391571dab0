"""Putting one question to several stores, of which some may not know its target, or may fail."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from memgit.engine.workspace import Workspace
from memgit.errors import JudgeError, MemgitError, NotFoundError
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.projects.nearby import NearbyStore
from memgit.remedies import for_folder

T = TypeVar("T")

_UNKNOWN_TARGET = ("no-entry", "no-revision", "no-run", "bad-ref", "source-missing", "source-outside")
"""The errors that say no more than that the store lacks what was named."""
_NO_REPOSITORY = "no-repository"


@dataclass
class Answers(Generic[T]):
    """Both go by store, in the order in which the stores were asked."""

    values: dict[NearbyStore, T] = field(default_factory=dict)
    errors: dict[NearbyStore, MemgitError] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        """Whether every store that has something to say has said it."""
        return all(error.code in (*_UNKNOWN_TARGET, _NO_REPOSITORY) for error in self.errors.values())

    def failures(self, level: str) -> dict[NearbyStore, Finding]:
        """Say what went unread, since silence would pass for health. Not to know a target is no failure."""
        findings = {}
        for store, error in self.errors.items():
            if error.code == _NO_REPOSITORY and store.has_memory:
                findings[store] = Finding("no-history", "note", None, None, "there is no history yet", fix_for(error))
            elif error.code not in (*_UNKNOWN_TARGET, _NO_REPOSITORY):
                findings[store] = Finding(error.code, level, None, None, cause_of(error), fix_for(error))
        return findings


def ask_each(
    rounds: Sequence[Sequence[NearbyStore]], question: Callable[[NearbyStore], T], env: Mapping[str, str]
) -> Answers[T]:
    """Ask all the stores of each round, until a round has an answer. Raise the most telling error if none has."""
    answers: Answers[T] = Answers()
    for stores in rounds:
        for store in stores:
            try:
                answers.values[store] = question(store)
            except JudgeError:
                # It would fail for the next store too, perhaps after another long wait.
                raise
            except MemgitError as error:
                answers.errors[store] = error
        if answers.values:
            return answers
    raise _most_telling(answers, env)


def find_holders(
    error: MemgitError, stores: Sequence[NearbyStore], look_up: Callable[[NearbyStore], object]
) -> list[NearbyStore]:
    """Return the other stores that have a target, if `error` is the first one's way to say that it has not."""
    if len(stores) == 1 or error.code not in (*_UNKNOWN_TARGET, _NO_REPOSITORY, "no-history", "outside-layout"):
        return []
    holders = []
    for store in stores:
        try:
            look_up(store)
        except MemgitError as failure:
            if failure.code != "ambiguous":
                continue
        holders.append(store)
    return [] if stores[0] in holders else holders


def spell_within(store: NearbyStore, target: str, first: NearbyStore, *, takes_folders: bool) -> str:
    """Spell a path from the root of `store`, if it is absolute or leads there from the `first` store's root.

    The root itself becomes ".", which would be a piece of text to a command that takes no folder.
    """
    ways = [store.root]
    if store.root.is_relative_to(first.root) and store is not first:
        ways.append(store.root.relative_to(first.root))
    for way in ways:
        if Path(target).is_relative_to(way) and (takes_folders or Path(target) != way):
            return Path(target).relative_to(way).as_posix()
    return target


def files_first(targets: Mapping[NearbyStore, str], env: Mapping[str, str]) -> list[list[NearbyStore]]:
    """Return two rounds, so that one store's file is not also looked for as a piece of text in the others."""
    with_file = [store for store, target in targets.items() if _has_file(store, target, env)]
    return [with_file, [store for store in targets if store not in with_file]]


def _has_file(store: NearbyStore, name: str, env: Mapping[str, str]) -> bool:
    from memgit.store.selection import find_path

    with suppress(MemgitError, OSError, ValueError):
        is_on_disk = not Path(name).is_absolute() and (store.root / name).exists()
        return is_on_disk or find_path(Workspace(store.root, env).snapshot(), name) is not None
    return False


def _most_telling(answers: Answers[T], env: Mapping[str, str]) -> MemgitError:
    """A store that knows the target has more to say than one that does not. Hints name those that could not tell."""

    def rank(store: NearbyStore) -> tuple[bool, bool]:
        error = answers.errors[store]
        knows = error.code not in _UNKNOWN_TARGET and (isinstance(error, NotFoundError) or error.code == "ambiguous")
        return knows, store.has_memory and error.code != _NO_REPOSITORY

    chosen = max(answers.errors, key=rank)
    error = answers.errors[chosen]
    folder = Workspace(chosen.root, env).folder_for_commands()
    hints = [for_folder(hint, folder) for hint in error.hints]
    if error.code in _UNKNOWN_TARGET:
        hints += [for_folder(f"{store.root}: {one.message}", None) for store, one in answers.failures("note").items()]
    is_named = folder is not None and error.code not in _UNKNOWN_TARGET and str(chosen.root) not in error.message
    return type(error)(error.code, f"{chosen.root}: {error.message}" if is_named else error.message, *hints)
