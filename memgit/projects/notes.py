"""Where each note of the other store goes: to its own name, to a new one, or to a note that says it all already."""

import posixpath
import re
from collections.abc import Collection
from functools import cached_property
from itertools import count
from urllib.parse import quote

from memgit.formats.front_matter import read_front_matter
from memgit.formats.pointers import find_pointers, find_wiki_links, link_key, rename_wiki_links
from memgit.model import Finding
from memgit.projects.intake import Intake, folded
from memgit.projects.portions import Portion
from memgit.projects.record import block_keys
from memgit.store.layouts import Role
from memgit.store.links import LinkTargets

# Only in the index is a bare `deploy.md` sure to mean a note, and not a file of the project.
_START_IN_INDEX = r"(?<![\w./%-])"
_START_IN_NOTE = r"(?:(?<=\]\()|(?<=\]\(<))"


class Notes:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._targets = LinkTargets(intake.theirs)
        self.paths = intake.theirs.paths(Role.TOPIC)
        self.places: dict[str, str] = {}
        """The path here of each of their notes that this store has, or is about to get."""

    def place(self, ready: Collection[str]) -> dict[str, Portion]:
        """Settle `places`, and return what is to be written of each note that is `ready`."""
        intake = self._intake
        arriving = {}
        for path in self.paths:
            taken = intake.record.taken(path)
            if taken and intake.ours.read(taken.path) is not None:
                self.places[path] = taken.path
            if path not in ready:
                continue
            here = taken.path if taken else intake.namesake(path)
            portion = self._news_of_taken(path) if taken else self._place_new(path, here)
            if portion:
                arriving[path] = portion
            intake.record.note(path, self.places.get(path, here), block_keys(intake.theirs, path))
        return arriving

    def find_twin(self, path: str, portion: Portion) -> str | None:
        """Return the namesake, if it says all that this note does, or else a copy of the note under another name."""
        intake = self._intake
        namesake = intake.namesake(path)
        keys = portion.placed_keys
        twins = [here for here, our_keys in self._keys_here.items() if keys and keys == our_keys]
        if namesake in self._keys_here and keys <= self._keys_here[namesake]:
            twins.insert(0, namesake)
        for here in twins:
            description = read_front_matter(intake.theirs.text(path)).description
            if description in ("", read_front_matter(intake.ours.text(here)).description):
                return here
            if description in intake.past.let_go(here):
                return here
        return None

    def listed_by(self, line: str) -> set[str]:
        """Return their notes that a line of the index leads to."""
        notes: set[str] = set()
        for pointer in find_pointers(line):
            notes.add(posixpath.normpath(self._intake.theirs.layout.folder + pointer))
        for name in find_wiki_links(line):
            notes.update(self._targets.find(name))
        return notes.intersection(self.paths)

    def relinked(self, text: str, origin: str) -> str:
        """Point the links in text from their file `origin` at the notes' new names."""
        renames = self.renames()
        if not renames:
            return text
        theirs = self._intake.theirs
        folder = f"/{posixpath.dirname(origin)}"
        files = {}
        for old, new in renames.items():
            old_link = posixpath.relpath(f"/{old}", folder)
            new_link = posixpath.relpath(f"/{theirs.layout.folder}{new}", folder)
            files[quote(old_link)] = quote(new_link)
            files[old_link] = new_link
        start = _START_IN_INDEX if theirs.role(origin) is Role.HOT else _START_IN_NOTE
        pattern = rf"{start}(\./)?({'|'.join(map(re.escape, files))})(?![\w-])"
        text = re.sub(pattern, lambda link: (link[1] or "") + files[link[2]], text)

        stems = {}
        for link in find_wiki_links(text):
            targets = self._targets.find(link)
            if len(targets) == 1 and targets[0] in renames:
                stems[link_key(link)] = posixpath.splitext(renames[targets[0]])[0]
        return rename_wiki_links(text, stems)

    def renames(self) -> dict[str, str]:
        """Map each of their notes that has another name here to that name, as seen from the index."""
        renames = {}
        for path, here in self.places.items():
            name = here.removeprefix(self._intake.ours.layout.folder)
            if name != path.removeprefix(self._intake.theirs.layout.folder):
                renames[path] = name
        return renames

    def _news_of_taken(self, path: str) -> Portion | None:
        """Return what a note has gained since an earlier merge took it."""
        if path not in self.places:
            message = "its new text stays out, since the note was forgotten here"
            self._intake.report(Finding("left-out", "note", path, None, message))
            return None
        here = self.places[path]
        news = self._intake.wanted(path, here).without(block_keys(self._intake.ours, here))
        return news if news.keys else None

    def _place_new(self, path: str, here: str) -> Portion | None:
        intake = self._intake
        portion = intake.wanted(path, here)
        if intake.whole(path).keys and not portion.keys:
            if here in self._keys_here:
                self.places[path] = here
            return None
        if twin := self.find_twin(path, portion):
            self.places[path] = twin
            return None
        if here not in self._keys_here and here not in self.places.values():
            self.places[path] = here
            return portion
        suffix = self._free_suffix(here)
        self.places[path] = _with_suffix(here, suffix)
        message = f"kept both: this is the other store's {posixpath.basename(path)}, which differs from the one here"
        intake.plan.report("kept-both", message, path=self.places[path])
        return portion.with_name_suffix(suffix)

    def _free_suffix(self, here: str) -> str:
        used = [*self._keys_here, *self.places.values(), *map(self._intake.namesake, self.paths)]
        taken = set(map(folded, used))
        suffixes = (f"-{number}" for number in count(2))
        return next(suffix for suffix in suffixes if folded(_with_suffix(here, suffix)) not in taken)

    @cached_property
    def _keys_here(self) -> dict[str, set[tuple[str, str]]]:
        ours = self._intake.ours
        return {here: Portion(ours.any_document(here).blocks).placed_keys for here in ours.paths(Role.TOPIC)}


def _with_suffix(path: str, suffix: str) -> str:
    stem, extension = posixpath.splitext(path)
    return stem + suffix + extension
