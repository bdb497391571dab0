"""`edit` by a piece of text: what goes is shown, and `--piece` keeps the rest."""

import pytest

from memgit import Store
from tests.support import MEMORY, TOKEN

TAG = " [source: ticket:rent]"
LEASE = f"- The studio is leased. Its rent falls\n  due each winter. Imke holds the key.{TAG}\n"


@pytest.fixture
def store(aeon):
    aeon.commit({MEMORY: LEASE})
    return aeon


@pytest.mark.parametrize("piece", ["each winter", "falls due each winter"])
def test_a_piece_selects_the_whole_entry_and_the_output_shows_what_went(store, piece):
    said = store.ok("edit", piece, "each spring").err
    assert store.read() == f"- each spring{TAG}\n"
    assert "warning: " in said and "--piece" in said
    assert '"The studio is leased. Its rent falls due each winter. Imke holds the key."' in said


@pytest.mark.parametrize("entry", ["winter", f"{MEMORY}:1"])
def test_an_edit_that_drops_nothing_unasked_says_nothing(store, entry):
    text = "The studio is leased. Its rent falls due each spring. Imke holds the key."
    assert store.ok("edit", entry, text if entry == "winter" else "Sold").err == ""


def test_what_went_is_shown_without_its_secret(store):
    store.commit({MEMORY: f"- Deploy with {TOKEN} on Mondays\n"})
    findings = Store(store.root).edit("on Mondays", "Deploy by hand").findings
    assert [finding.code for finding in findings] == ["text-dropped"] and TOKEN not in findings[0].message


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        (LEASE, ("winter", "spring"), LEASE.replace("winter", "spring")),
        (LEASE, ("FALLS DUE", "is paid"), LEASE.replace("falls\n  due", "is paid")),
        (LEASE, ("rent", "fee"), LEASE.replace("Its rent", "Its fee")),
        (LEASE, ("leased.", "ours.\nTruly."), LEASE.replace("leased.", "ours.\n  Truly.")),
        (LEASE, ("Imke", "Jo", "--source", "chat:2"), LEASE.replace("Imke", "Jo")[:-1] + " [source: chat:2]\n"),
        ("- Kilns\n  - big: gas\n  - small: wood\n", ("gas", r"\1"), "- Kilns\n  - big: \\1\n  - small: wood\n"),
        ("|kiln|gas|hot|\n", ("gas", "gas|oil"), "|kiln|gas\\|oil|hot|\n"),
        ("|kiln|gas|hot|\n", ("gas | hot", "oil | warm"), "|kiln|oil | warm|\n"),
        ("- [2026-01-05][env] Port 80\r\n- Tea\r\n", ("80", "81"), "- [2026-01-05][env] Port 81\r\n- Tea\r\n"),
    ],
)
def test_with_the_option_only_the_piece_changes(store, before, arguments, after):
    store.commit({MEMORY: before})
    assert store.ok("edit", "--piece", *arguments).err == ""
    assert store.read() == after
    store.ok("undo", "HEAD")
    assert store.read() == before


def test_a_piece_of_a_section_sign_entry_is_replaced_through_the_api(hermes):
    assert Store(hermes.root).edit("anvil", "forge", piece=True).entry.text == "The build server is called forge"


def test_a_piece_must_be_text_that_occurs_once(store):
    store.commit({MEMORY: "- Tea at four, and again at four\n"})
    assert "occurs 2 times" in store.refused("edit", "--piece", "four", "five")
    assert "is not in the text" in store.refused("edit", "--piece", f"{MEMORY}:1", "five", status=2)
