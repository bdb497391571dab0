"""`recall/NAME.md`: a recall note, in its folder or else in git history."""

from datetime import date
from posixpath import basename, splitext

from memgit.errors import NotFoundError
from memgit.formats.refs import RecallRef, Ref
from memgit.history.evidence.kind import Passage, Places, not_in_store
from memgit.history.past_files import FileText
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role


class RecallNotes:
    must_exist = True
    can_support = True
    roles: tuple[Role, ...] = (Role.RECALL,)

    def split(self, path: str, text: str, role: Role) -> list[Passage]:
        name = splitext(basename(path))[0]
        return [Passage(str(RecallRef(name)), name, path, 1, None, text.rstrip())]

    def owns(self, ref: Ref) -> bool:
        return isinstance(ref, RecallRef)

    def passages(self, ref: RecallRef, places: Places) -> list[Passage]:
        note = _find_note(ref, places)
        if note is None:
            return []
        return [Passage(str(ref), ref.name, note.path, 1, note.commit, note.text.rstrip())]

    def day(self, ref: RecallRef, places: Places) -> date | None:
        return None

    def is_known_missing(self, ref: RecallRef, places: Places) -> bool:
        return not places.past.is_cut_short

    def explain_missing(self, ref: RecallRef, places: Places) -> NotFoundError:
        has_notes = places.snapshot.layout.first(Role.RECALL) is not None
        search = Remedy(Command("memgit", "recall", "find", "--", ref.name), " lists the notes with a name like it")
        return not_in_store(ref, places, search if has_notes else "")


def _find_note(ref: RecallRef, places: Places) -> FileText | None:
    snapshot = places.snapshot
    folder = snapshot.layout.folder_of(Role.RECALL)
    if folder is None:
        return None
    wanted = f"{folder}{ref.name}.md"
    for path in snapshot.paths(Role.RECALL):
        if path.lower() == wanted.lower():
            return FileText(None, path, snapshot.text(path))
    versions = places.past.versions(Role.RECALL, wanted)
    return versions[0] if versions else None
