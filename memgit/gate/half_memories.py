"""Finding the parts of a memory that a change left behind. This only warns, and of memgit's own changes.

An agent writes the note and the index in two steps, so its edits are half done in between.
"""

from collections.abc import Collection, Iterator
from functools import cached_property

from memgit.formats.descriptions import is_description
from memgit.formats.listings import without_listing
from memgit.gate.restoring import CHECK_FIX
from memgit.gate.rules.orphans import orphan_topics
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_secrets
from memgit.store.diff import diff_entries
from memgit.store.layouts import Role
from memgit.store.memories import Memories, Memory, is_bare
from memgit.store.pairs import needs_context
from memgit.store.selection import find_matches, has_own_id
from memgit.store.snapshot import Snapshot
from memgit.text.revisions import Revision

_MAX_COMMAND_CHARS = 300
_WORDS_AROUND_PIECE = 3


def find_half_memories(before: Snapshot, after: Snapshot, paths: Collection[str]) -> list[Finding]:
    """`paths` has the files that may differ. Each finding's fix is a command for the store as `after` has it."""
    if not after.layout.topics_are_memories:
        return []
    change = _Change(before.for_inspection(), after.for_inspection())
    findings: dict[tuple[str, str | None, int | None], Finding] = {}
    for path in change.notes_among(paths):
        for finding in change.examine(path):
            findings.setdefault((finding.code, finding.path, finding.line), finding)
    return [*findings.values(), *change.find_cut_off(paths)]


class _Change:
    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self._before = before
        self._after = after
        self._old = Memories(before)
        self._new = Memories(after)

    def notes_among(self, paths: Collection[str]) -> list[str]:
        """Return the notes that changed, or whose listings did."""
        notes = {path for path in paths if self._old.is_note(path) and self._new.is_note(path)}
        for path in self._old.listings.keys() | self._new.listings.keys():
            old, new = (memories.listings.get(path, []) for memories in (self._old, self._new))
            if [listing.text for listing in old] != [listing.text for listing in new]:
                notes.add(path)
        return sorted(notes)

    def examine(self, path: str) -> Iterator[Finding]:
        old, new = self._old.at(path), self._new.at(path)
        if self._after.read(path) is None:
            if self._before.read(path) is not None or len(new.listings) > len(old.listings):
                yield from self._find_links_to(path)
            return
        forget = Command("memgit", "forget", path)
        if old.listings and not new.listings and not self._new.is_in_index(path):
            message = "this note stays, though its line in the index is gone"
            yield _half(path, 1, message, Remedy(forget, " removes it too"))
        if old.body and is_bare(self._after.any_document(path)):
            yield _half(path, 1, "this note has no entry left", Remedy(forget, " removes the rest of it"))
            return
        if len(new.listings) > max(len(old.listings), 1):
            second = new.listings[-1]
            fix = self._removal(second.entry) if without_listing(second) is None else self._rewording(second.entry)
            yield _half(second.entry.path, second.entry.line, f"this lists {path} a second time", fix)
        yield from self._find_behind_body(old, new)
        yield from self._find_behind_summaries(old, new)

    def find_cut_off(self, paths: Collection[str]) -> Iterator[Finding]:
        """Name the unlisted notes to which only a note that is gone led."""
        if all(self._after.read(path) is not None for path in filter(self._old.is_note, paths)):
            return
        cut_off = set(orphan_topics(self._after)) - set(orphan_topics(self._before))
        for path in sorted(cut_off.difference(paths, self._old.listings)):
            fix = Remedy(CHECK_FIX, " lists it in the index")
            yield Finding("orphan-topic", "warning", path, 1, "only a note that is gone led to this one", fix)

    def _find_behind_body(self, old: Memory, new: Memory) -> Iterator[Finding]:
        remaining = [entry.text for entry in new.body]
        summaries = new.summaries if new.listings else [*new.summaries, *self._mentions_in_index(new.path)]
        # A short title only names the subject, and claims nothing of it.
        titles = [listing.read(listing.title) for listing in new.listings]
        label = next(filter(needs_context, titles), "")
        for delta in diff_entries(old.body, new.body):
            if delta.old is None or self._has_moved(delta.old):
                continue
            revision = Revision(delta.old.text, delta.new.text if delta.new else "")
            for part, text in summaries:
                is_behind = revision.find_old_words(text) or revision.reverses(text)
                if is_behind or revision.strands(text.removeprefix(label), remaining):
                    yield self._disagreement(part, text, new, revision)
            for entry in new.body:
                # The rest of a body has its own wording, so only a value tells.
                if entry != delta.new and any(swap.is_value for swap, _ in revision.find_old_words(entry.text)):
                    yield self._disagreement(entry, entry.text, new, revision)

    def _find_behind_summaries(self, old: Memory, new: Memory) -> Iterator[Finding]:
        """A summary may say less than it did. Only other words for the same thing leave the rest behind."""
        pairs = [(was.text, now.text) for was, now in zip(old.listings[:1], new.listings, strict=False)]
        if old.description and new.description:
            pairs.append((old.description.text, new.description.text))
        parts = [*new.summaries, *((entry, entry.text) for entry in new.body)]
        for was, now in pairs:
            revision = Revision(was, now)
            for part, text in parts if was != now else ():
                if text != now and (revision.find_old_words(text) or revision.reverses(text)):
                    yield self._disagreement(part, text, new, revision)

    def _has_moved(self, entry: Entry) -> bool:
        return entry.id in self._ids_after

    @cached_property
    def _ids_after(self) -> set[str]:
        return {entry.id for entry in self._after.entries()}

    def _mentions_in_index(self, path: str) -> list[tuple[Entry, str]]:
        return [(entry, entry.text) for entry in self._new.index_entries if path in self._new.named_in(entry)]

    def _find_links_to(self, path: str) -> Iterator[Finding]:
        """Only the store as it was can tell which note a `[[link]]` meant."""
        for entry in self._after.entries(Role.HOT, Role.TOPIC):
            if path not in self._old.named_in(entry):
                continue
            is_its_line = any(
                listed == path and without_listing(listing) is None for listed, listing in self._new.listed_by(entry)
            )
            fix = self._removal(entry) if is_its_line else self._rewording(entry)
            message = f"{quoted(entry.text)} points at {path}, which is gone"
            yield Finding("dead-pointer", "warning", entry.path, entry.line, message, fix)

    def _disagreement(self, part: Entry, text: str, memory: Memory, revision: Revision) -> Finding:
        if is_description(part):
            what = "the description"
        else:
            what = "this entry" if part.path == memory.path else f"the index line of {memory.path}"
        old_words = revision.find_old_words(text)
        said = old_words[-1][0].old if old_words else _as_edit_takes_it(part, text, memory)
        message = f"{what} still says {quoted(said, 80)}"
        if old_words:
            message += f", where another part now has {quoted(old_words[-1][0].new)}"
        fix = self._correction(part, revision) or self._rewording_of_part(part)
        if not revision.new:
            fix = Remedy(fix, ", and ", Command("memgit", "forget", memory.path), " removes the whole memory")
        return _half(part.path, part.line, message, fix)

    def _correction(self, part: Entry, revision: Revision) -> Remedy | None:
        """Return the command that puts the new words in: with all of a short text, or a piece of a long one."""
        old_words = revision.find_old_words(part.text)
        if not old_words or hide_secrets(part.text) != part.text:
            return None
        if len(part.text) <= _MAX_COMMAND_CHARS and "\n" not in part.text:
            arguments = [self._name(part), revision.applied_to(part.text)]
            options = []
        else:
            piece = _words_around(part.text, *old_words[-1][1].span())
            is_unique = find_matches(self._after, piece) == ([] if is_description(part) else [part])
            if not is_unique or part.text.count(piece) != 1 or revision.applied_to(piece) == piece:
                return None
            arguments = [piece, revision.applied_to(piece)]
            options = ["--piece"]
        if any(argument.startswith("-") for argument in arguments):
            options.append("--")
        return Remedy("if it means the same thing, run ", Command("memgit", "edit", *options, *arguments))

    def _rewording_of_part(self, part: Entry) -> Remedy:
        is_one_listing = len(self._new.listed_by(part)) == 1
        meaning = "the words after the link, or the whole line with its link" if is_one_listing else "all of its words"
        return Remedy(self._rewording(part), f" (TEXT replaces {meaning})")

    def _rewording(self, entry: Entry) -> Remedy:
        return Remedy(Command("memgit", "edit", self._name(entry), "TEXT"), " rewords it")

    def _removal(self, entry: Entry) -> Remedy:
        return Remedy(Command("memgit", "forget", self._name(entry)), " removes it")

    def _name(self, entry: Entry) -> str:
        return entry.id if not is_description(entry) and has_own_id(self._after, entry) else entry.where


def _as_edit_takes_it(part: Entry, text: str, memory: Memory) -> str:
    """Return what a part says, in a form that can be corrected and given back as TEXT."""
    listing = next((one for one in memory.listings if one.entry == part and one.text == text), None)
    if listing is None:
        return text
    is_all_in_hook = listing.hook_text and needs_context(listing.read(listing.title))
    return listing.hook_text if is_all_in_hook else listing.read(listing.span)


def _half(path: str, line: int, message: str, fix: str) -> Finding:
    return Finding("half-memory", "warning", path, line, message, fix)


def _words_around(text: str, start: int, end: int) -> str:
    """Return a stretch of one line, with a few more words on each side."""
    before = text[:start].rpartition("\n")[2].split(" ")[-_WORDS_AROUND_PIECE - 1 :]
    after = text[end:].partition("\n")[0].split(" ")[: _WORDS_AROUND_PIECE + 1]
    return (" ".join(before) + text[start:end] + " ".join(after)).strip()
