"""A kind of evidence is one class and one row of the table: every command learns of it from there."""

from datetime import date
from hashlib import sha256

import pytest

from memgit.errors import NotFoundError
from memgit.formats.refs import KindValueRef
from memgit.history.evidence import registry
from memgit.history.evidence.kind import Passage
from memgit.store.layouts import Role
from tests.support import MEMORY

TICKETS = {
    "tickets/OPS-7.txt": "2026-01-05 Move staging\nStaging port: 8443\n",
    "tickets/OPS-9.txt": "2026-01-12 Move staging again\nStaging port: 9443\n",
}


class Tickets:
    """`ticket:ID` names a file whose first line is a day and a title."""

    must_exist = True
    can_support = True
    roles = ()

    def owns(self, ref):
        return isinstance(ref, KindValueRef) and ref.kind == "ticket"

    def passages(self, ref, places):
        path = f"tickets/{ref.value}.txt"
        first_line, _, body = places.snapshot.text(path).partition("\n")
        if not body:
            return []
        return [Passage(str(ref), first_line.partition(" ")[2], path, 2, None, body.strip())]

    def day(self, ref, places):
        words = places.snapshot.text(f"tickets/{ref.value}.txt").split()
        return date.fromisoformat(words[0]) if words else None

    def is_known_missing(self, ref, places):
        return not ref.value.startswith("PRIVATE-")

    def explain_missing(self, ref, places):
        return NotFoundError("source-missing", f"there is no ticket {ref.value}", "see the tickets folder")


@pytest.fixture
def tickets(monkeypatch):
    kind = Tickets()
    monkeypatch.setattr(registry, "KINDS", (kind, *registry.KINDS))
    return kind


@pytest.fixture
def store(aeon):
    aeon.commit(TICKETS)
    return aeon


def origins_of(store, entry):
    return store.json("blame", entry)["entries"][0]["origins"]


def test_source_prints_a_new_kind_by_its_ref_and_by_its_entry(store, tickets):
    printed = "# ticket:OPS-7 (from tickets/OPS-7.txt)\nStaging port: 8443\n"
    assert store.ok("source", "ticket:OPS-7").out == printed
    store.ok("add", "Staging port: 8443", "--source", "ticket:OPS-7")
    assert store.ok("source", "port: 8443").out == printed


@pytest.mark.parametrize("command", [["source"], ["add", "Staging port: 8443", "--source"]])
def test_a_miss_is_refused_in_the_words_of_its_kind(store, tickets, command):
    assert store.refused(*command, "ticket:OPS-8") == "error: there is no ticket OPS-8\nhint: see the tickets folder\n"


def test_check_reports_only_what_the_kind_knows_to_be_missing(store, tickets):
    store.append(MEMORY, "- Staging port: 8443 [source: ticket:OPS-7]\n")
    store.append(MEMORY, "- Backups run at night [source: ticket:OPS-8]\n")
    store.append(MEMORY, "- The vault opens at nine [source: ticket:PRIVATE-1]\n")
    ran = store.run("--json", "check")
    assert ran.status == 1
    assert [(finding["code"], finding["message"]) for finding in ran.json["findings"]] == [
        ("source-missing", "the source ticket:OPS-8 cannot be found")
    ]


def test_blame_shows_the_day_heading_and_lines_of_a_new_kind(store, tickets):
    store.ok("add", "Staging port: 8443", "--source", "ticket:OPS-7")
    assert origins_of(store, "port: 8443") == [
        {
            "ref": "ticket:OPS-7",
            "date": "2026-01-05",
            "heading": "Move staging",
            "basis": "recorded",
            "supported": True,
            "lines": ["Staging port: 8443"],
        }
    ]


@pytest.mark.parametrize(("ticket", "supported"), [("OPS-8", False), ("PRIVATE-1", None)])
def test_blame_tells_missing_evidence_from_what_is_out_of_sight(store, tickets, ticket, supported):
    store.append(MEMORY, f"- Backups run at night [source: ticket:{ticket}]\n")
    assert [origin["supported"] for origin in origins_of(store, "Backups")] == [supported]


def test_resolve_goes_by_the_days_of_a_new_kind(store, tickets):
    store.ok("add", "Staging port: 9443", "--source", "ticket:OPS-9")
    store.ok("add", "Staging port: 8443", "--source", "ticket:OPS-7")
    store.ok("resolve")
    assert [text for text in store.texts() if "port" in text] == ["Staging port: 9443 (was 8443)"]


def test_a_kind_that_need_not_exist_is_read_where_it_does(store, tickets):
    tickets.must_exist = False
    store.ok("add", "Backups run at night", "--source", "ticket:OPS-8")
    store.ok("check")
    store.ok("add", "Staging port: 8443", "--source", "ticket:OPS-7")
    assert origins_of(store, "port: 8443")[0]["supported"] is True


def test_a_kind_that_cannot_support_is_only_printed(store, tickets):
    tickets.can_support = False
    store.ok("add", "Staging port: 8443", "--source", "ticket:OPS-7")
    assert origins_of(store, "port: 8443")[0]["supported"] is None
    assert "8443" in store.ok("source", "ticket:OPS-7").out


@pytest.mark.parametrize("ref", ["ticket:OPS-8", f"sha256:{sha256(b'no record').hexdigest()}"])
def test_a_ref_that_no_kind_can_read_is_checked_for_form_only(store, ref):
    store.ok("add", "Backups run at night", "--source", ref)
    store.ok("check")
    assert "points outside the store" in store.refused("source", ref)
    assert origins_of(store, "Backups")[0]["supported"] is None


class IndexedTickets(Tickets):
    """Reads the files of one role."""

    def __init__(self, role):
        self.roles = (role,)

    def split(self, path, text, role):
        first_line, _, body = text.partition("\n")
        day, _, title = first_line.partition(" ")
        return [Passage("ticket:OPS-7", title, path, 2, None, body.strip(), day=date.fromisoformat(day))]


@pytest.mark.parametrize(
    ("role", "ticket"),
    [(Role.EVICTIONS, "episodes/.gc.log"), (Role.RECALL, "memories/recall/OPS-7.md")],
    ids=["a role that held no evidence", "the role of a later kind"],
)
def test_a_kind_with_roles_is_searched_and_inferred_even_once_deleted(hermes, monkeypatch, role, ticket):
    monkeypatch.setattr(registry, "KINDS", (IndexedTickets(role), *registry.KINDS))
    hermes.commit({ticket: "2026-01-19 Move staging\nThe staging server moved to port 8443\n"})
    hermes.ok("add", "The staging server is on port 8443")

    def refs_found(*options):
        return [hit["ref"] for hit in hermes.json("search", *options, "moved")["results"]]

    assert refs_found() == ["ticket:OPS-7"]
    hermes.commit({ticket: None})
    assert (refs_found(), refs_found("--history")) == ([], ["ticket:OPS-7"])
    (origin,) = origins_of(hermes, "staging server")
    assert origin == {
        "ref": "ticket:OPS-7",
        "date": "2026-01-19",
        "heading": "Move staging",
        "basis": "inferred",
        "supported": True,
        "lines": ["The staging server moved to port 8443"],
    }
