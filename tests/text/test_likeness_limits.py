"""For each tuned limit on likeness, a case that goes wrong without it. The texts and their labels are model-written."""

import pytest

from memgit.formats.document import parse_document
from memgit.store.pairs import related_pairs
from memgit.text import relations
from memgit.text.index import NeighbourIndex
from memgit.text.relations import variants
from memgit.text.similarity import could_stand_for, match_rewordings
from memgit.text.support import has_words_of, supporting_lines

RELATIONS = {
    "a contrast inside a longer text adds a detail": (
        "Run the linter and the unit tests before each commit",
        "Run the linter and the unit tests before and after each commit",
        "refines",
    ),
    "a late verb makes no event": (
        "The ticket queue of the new web shop that Ana built uses Redis",
        "The ticket queue of the new web shop that Ana built uses RabbitMQ",
        "conflict",
    ),
    "a long swap is a rewording": (
        "Nightly backups of the billing database are copied to the offsite bucket, so restores stay quick "
        "during outages",
        "Nightly backups of the billing database are copied to the offsite bucket, which helps fast recovery "
        "after failures",
        "duplicate",
    ),
    "one word is not extended": ("Backups", "Backups of laptops fail on hotel networks", "distinct"),
    "one more word in a long text adds nothing": (
        "The mail relay drops large attachments sent to external addresses",
        "The mail relay simply drops large attachments sent to external addresses",
        "duplicate",
    ),
    "half the words are too few in short texts": (
        "Water garden beds on 3 mornings",
        "Weed garden beds on 2 evenings",
        "distinct",
    ),
    "half the words are enough in long texts": (
        "Spring fair ticket sales through the school website reached 140 families, mostly weekend buyers",
        "So far 210 families bought entry, counting school website ticket sales for the spring fair plus posters",
        "conflict",
    ),
    "many shared words are not enough": (
        "Posters for the spring fair went up at the school, library, bakery, station, pool and church, advertising "
        "ticket sales on the website from 1 euro",
        "Refund 3 families whose spring fair ticket sales failed when the school website crashed during last "
        "weekend's storm, then apologise by letter",
        "distinct",
    ),
    "one shared word is no subject": ("Backups", "Failing backups", "distinct"),
    "a row must be closer": (
        "| spring fair | ticket sales reached 140 families online |",
        "Posters for the spring fair lifted ticket sales to 210 families",
        "distinct",
    ),
    "a row may be close enough": (
        "| spring fair | ticket sales reached 140 families |",
        "Ticket sales for the spring fair reached 210 families",
        "conflict",
    ),
    "other labels must be closer": (
        "Open web reviews: 3 waiting since Monday, oldest blocked",
        "Open mobile reviews: 5 waiting since Monday, newest blocked",
        "distinct",
    ),
    "other tickets must be closer": (
        "Checkout page crash on old tablets, tracked in #12",
        "Slow checkout page on old tablets, reported in #31",
        "distinct",
    ),
    "shared words count when all values changed": (
        "Disk usage 40% at 09:00, 120 GB, 3 warnings",
        "At 17:30, 9 warnings, disk usage 85%, 255 GB",
        "conflict",
    ),
    "but they count for less": (
        "Send choir 12 concert posters Monday",
        "Collect 5 choir concert posters Friday",
        "distinct",
    ),
    "a label has one value": (
        "Holiday plan: long walking tour across northern hills, camping beside lakes",
        "Holiday plan: quiet beach cottage near the harbour with cousins",
        "conflict",
    ),
    "losing much and gaining some is another fact": (
        "Garden shed: needs felt roof, new hinges, fresh paint, window putty, gutter brackets",
        "Garden shed: needs padlock, chain",
        "distinct",
    ),
    "losing much and gaining little is a repeat": (
        "Garden shed: needs felt roof, new hinges, fresh paint, window putty, gutter brackets",
        "Garden shed: needs roof mended",
        "duplicate",
    ),
    "a refinement may lose a little": (
        "Nightly backups of the billing database are simply copied to the offsite bucket",
        "The billing database has nightly backups, copied to the offsite bucket in Frankfurt by the storage team",
        "refines",
    ),
    "a refinement may not lose much": (
        "Garden shed: felt roof leaks badly beside the old door",
        "Garden shed: felt roof leaks, needing 40 new tiles plus fresh nails",
        "conflict",
    ),
    "a name is the point of a short text": ("Deploy previews through Netlify", "Previews deploy on Vercel", "conflict"),
    "a name is a detail of a long text": (
        "Large attachments sent to external addresses get dropped silently by the Postfix mail relay",
        "The office mail relay silently drops large attachments sent to external addresses",
        "duplicate",
    ),
    "a not reverses a sentence": (
        "The mail relay drops large attachments sent to external addresses",
        "Large attachments sent to external addresses are not dropped by the mail relay",
        "conflict",
    ),
    "a not is a detail of a long text": (
        "The mail relay drops large attachments sent to external addresses, so upload big reports to the shared "
        "drive and paste the link, not the report",
        "Upload big reports to the shared drive and paste the link, as large attachments sent to external "
        "addresses are dropped by the mail relay",
        "duplicate",
    ),
}


@pytest.mark.parametrize(("older", "newer", "relation"), RELATIONS.values(), ids=RELATIONS)
def test_a_relation_rests_on_a_limit(older, newer, relation):
    assert relations.assess(older, newer) == (relation, False, relations.assess(older, newer).was)


def test_very_long_texts_are_not_aligned(monkeypatch):
    monkeypatch.delattr(variants, "SequenceMatcher")
    text = "The readings are " + " ".join(map(str, range(1000)))
    assert relations.compare(f"{text} 5000", f"{text} 6000") == "conflict"


@pytest.mark.parametrize(
    ("older", "newer", "is_rewording"),
    [
        ("Water the garden beds early", "Water the garden beds before sunrise", True),
        ("Water the garden beds early", "Weed the garden beds after lunch on Sundays", False),
        ("Open orders: 12 chairs, 3 desks", "Open orders: one lamp, waiting for its shade", True),
        ("Staging uses port 8443", "Production uses port 9443", False),
        (
            "Relay drops attachments",
            "Since winter the old relay at the office drops attachments, with no warning",
            True,
        ),
        ("Staging uses port 8443 behind the office VPN", "Preview uses port 8443 behind the office VPN", True),
    ],
)
def test_a_rewording_has_the_subject_or_most_of_the_words(older, newer, is_rewording):
    assert bool(match_rewordings([older], [newer])) is is_rewording


def test_a_subject_alone_does_not_make_one_long_text_a_rewording_of_another():
    chairs = ", ".join(f"chair{n}" for n in range(40))
    lamps = ", ".join(f"lamp{n}" for n in range(40))
    assert not match_rewordings([f"Open orders: {chairs}"], [f"Open orders: {lamps}"])


def test_of_two_texts_that_hold_an_older_one_the_nearer_in_size_is_its_rewording():
    new = ["Water garden beds, mow lawns, sweep paths, prune hedges", "Water garden beds early"]
    assert match_rewordings(["Water garden beds"], new) == [(0, 1)]


def test_a_text_in_the_place_of_another_needs_fewer_of_its_words_but_some():
    assert could_stand_for("Water the garden beds early", "Weed the garden beds after lunch on Sundays")
    assert not could_stand_for("Water the garden beds early", "Order paint for the garden shed")


def test_one_rare_word_outweighs_two_common_ones():
    index = NeighbourIndex([*(f"daily report {n}" for n in range(20)), "kiln"])
    assert index.neighbours("daily kiln report", 1) == [20]


def test_a_lookup_reads_a_bounded_part_of_the_index():
    assert len(NeighbourIndex(["relay"] * 1000).neighbours("relay", 1000)) < 100
    words = [f"word{n}" for n in range(100)]
    assert len(NeighbourIndex(words).neighbours(" ".join(words), 100)) < 20


@pytest.mark.parametrize(("count", "has_pairs"), [(3, True), (10, False)])
def test_many_entries_that_differ_in_their_numbers_are_a_series(count, has_pairs):
    text = "".join(f"- Tank reading: {100 + n} litres at {20 + n} degrees\n" for n in range(count))
    assert bool(list(related_pairs(parse_document("f.md", text.encode()).entries))) is has_pairs


def test_an_entry_is_paired_with_several_rivals():
    text = "".join(f"- Staging uses port {8000 + n}\n" for n in range(6))
    assert len(list(related_pairs(parse_document("f.md", text.encode()).entries))) == 15


@pytest.mark.parametrize(
    ("evidence", "claim", "has_words"),
    [
        ("Staging uses port 8443", "Staging uses port 9443", False),
        ("Sold 12 chairs, 3 desks and 7 lamps", "Sold 12 chairs, 3 desks and 7 lamps, 22 in all", True),
        ("Staging was restarted", "Staging needs the office network and a client certificate", False),
        ("The relay drops attachments", "The old mail relay drops large attachments", True),
        ("Staging moved to port 9443", "Staging moved to port 9443 on 2026-01-05", True),
        ("The prod db is slow", "The production database is slow", True),
    ],
)
def test_a_claim_that_is_drawn_from_evidence_has_most_values_and_some_words(evidence, claim, has_words):
    assert has_words_of(evidence, claim) is has_words


def test_the_line_with_the_value_supports_before_one_with_as_many_words():
    assert supporting_lines("Staging port 8443", "- Staging port checked\n- Port 8443 open") == ("- Port 8443 open",)


def test_a_few_lines_support_and_each_adds_more_than_a_word():
    lines = ("- red apples", "- green pears", "- blue plums", "- black grapes")
    assert supporting_lines("red apples, green pears, blue plums, black grapes", "\n".join(lines)) == lines[:3]
    assert supporting_lines("red apples, pears", "\n".join(lines)) == lines[:1]
