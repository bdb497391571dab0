import pytest

from tests.conversations.support import Project

FACT = "Refunds need a manager's approval"
OTHERS = ["Receipts are printed on thermal paper", "The scanner reads barcodes upside down", "Stocktaking is in March"]


@pytest.fixture
def project(home):
    return Project(home)


@pytest.fixture
def said(project):
    """The fact is said in two conversations, and the other facts only in the second."""
    first = project.talk("c1", "2026-01-02").user(f"{FACT}.")
    talk = project.talk("c2")
    for other in OTHERS:
        talk.user(f"{other}.")
    return first, talk.user(f"{FACT}.")


def listing(*facts):
    return {"MEMORY.md": "".join(f"- {fact}\n" for fact in facts)}


def origin_of_fact(project, target=FACT):
    (entry,) = [entry for entry in project.memory.json("blame", target)["entries"] if entry["text"] == FACT]
    return entry["origins"][0]["ref"]


@pytest.mark.parametrize("target", [FACT, "MEMORY.md"])
def test_an_entry_is_of_the_conversation_of_those_written_with_it(project, said, target):
    project.memory.git("init", "-q")
    project.memory.commit(listing(*OTHERS, FACT))
    project.memory.commit(listing(FACT), day="2026-01-20")

    assert origin_of_fact(project, target) == said[1]


def test_entries_that_were_written_at_another_time_say_nothing(project, said):
    project.memory.git("init", "-q")
    project.memory.commit(listing(*OTHERS))
    project.memory.commit(listing(*OTHERS, FACT))

    assert origin_of_fact(project) == said[0]


@pytest.mark.parametrize(("count", "conversation"), [(2, 0), (3, 1)])
def test_it_takes_three_neighbours_and_no_repository(project, said, count, conversation):
    (project.memory.root / "MEMORY.md").write_text(listing(*OTHERS[:count], FACT)["MEMORY.md"])

    assert origin_of_fact(project) == said[conversation]


def test_neighbours_do_not_outweigh_a_far_better_match(project):
    best = project.talk("c1", "2026-01-02").user(f"{FACT}.")
    talk = project.talk("c2")
    for words in [*OTHERS, "The manager is looking at refunds"]:
        talk.user(f"{words}.")
    (project.memory.root / "MEMORY.md").write_text(listing(*OTHERS, FACT)["MEMORY.md"])

    assert origin_of_fact(project) == best
