"""A `kind:value` ref that no other kind reads, such as `ticket:OPS-7`. Only its form can be checked."""

from datetime import date

from memgit.errors import NotFoundError
from memgit.formats.refs import KindValueRef, Ref
from memgit.history.evidence.kind import Passage, Places
from memgit.store.layouts import Role


class OutsideEvidence:
    must_exist = False
    can_support = False
    roles: tuple[Role, ...] = ()

    def split(self, path: str, text: str, role: Role) -> list[Passage]:
        return []

    def owns(self, ref: Ref) -> bool:
        return isinstance(ref, KindValueRef)

    def passages(self, ref: KindValueRef, places: Places) -> list[Passage]:
        return []

    def day(self, ref: KindValueRef, places: Places) -> date | None:
        return None

    def is_known_missing(self, ref: KindValueRef, places: Places) -> bool:
        return False

    def explain_missing(self, ref: KindValueRef, places: Places) -> NotFoundError:
        message = f"{ref} points outside the store, so there is nothing to print"
        return NotFoundError("source-outside", message, "look it up in the system that it names")
