"""Where an entry's history goes on past the commit that wrote it, and where it keeps a recorded source."""

import pytest

from memgit.history import predecessors
from tests.support import MEMORY

WIPED = "Invoices above 5000 euros need a second signature"
REFILLED = "Invoices above 5000 euros always need a second signature"
CHORES = ["Feed the hens", "Oil the gate", "Sweep the yard", "Stack the logs", "Mend the fence"]


def bullets(*texts):
    return "# Memory\n" + "".join(f"- {text}\n" for text in texts)


def blame(store, words):
    (entry,) = store.json("blame", words)["entries"]
    return entry


def past_texts(store, words):
    return {version["text"] for version in blame(store, words)["history"]}


@pytest.mark.parametrize(
    ("others", "commits_between", "refilled", "is_followed"),
    [
        (CHORES, 3, REFILLED, True),
        (CHORES[:1], 0, REFILLED, False),
        (CHORES, 15, REFILLED, False),
        (CHORES, 0, "Invoices in euros need a second reminder after 30 days", False),
    ],
    ids=["wiped and refilled", "too few for a wipe", "long after", "only alike"],
)
def test_a_store_that_is_wiped_and_soon_refilled_keeps_its_history(
    aeon, others, commits_between, refilled, is_followed
):
    aeon.commit({MEMORY: bullets(WIPED, *others)})
    aeon.commit({MEMORY: bullets()})
    for n in range(commits_between):
        aeon.commit({f"memory/topics/t{n}.md": f"- Valve {n} is shut\n"})
    aeon.commit({MEMORY: bullets(refilled, *others)})
    assert (WIPED in past_texts(aeon, "Invoices")) is is_followed


def test_an_entry_that_was_split_off_has_the_history_of_the_whole(aeon):
    whole = "Digests stay under 4000 characters, and the mail relay drops large attachments"
    aeon.commit({MEMORY: bullets(whole)})
    aeon.commit({MEMORY: bullets("Digests stay under 4000 characters", "The mail relay drops large attachments")})
    assert whole in past_texts(aeon, "Digests") & past_texts(aeon, "relay")


def test_an_entry_is_compared_with_a_bounded_number_of_those_that_left(aeon, monkeypatch):
    aeon.commit({MEMORY: bullets(*(f"Valve {n} is shut" for n in range(500)))})
    aeon.commit({MEMORY: bullets(WIPED)})
    compared = []
    monkeypatch.setattr(predecessors, "similarity", lambda older, newer: compared.append(older) or 0)
    blame(aeon, "Invoices")
    assert 0 < len(set(compared)) < 250


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [("The mail relay silently drops large attachments", True), ("The mail relay rewrites sender headers", False)],
)
def test_a_source_outlives_a_few_new_words_but_not_a_rewrite(hermes, text, is_kept):
    ref = hermes.ok("note", "mail", "The mail relay drops large attachments").out.strip()
    hermes.ok("add", "The mail relay drops large attachments", "--source", ref)
    hermes.ok("edit", "mail relay", text)
    assert any(origin["basis"] == "recorded" for origin in blame(hermes, "mail relay")["origins"]) is is_kept
