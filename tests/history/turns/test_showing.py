import pytest

from tests.conversations.support import Project

FILLER = "Nothing of note happens in this line of the page.\n" * 2000


@pytest.fixture
def project(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on port 7011\n"})
    return project


def test_a_turn_is_shown_between_its_neighbours(project):
    talk = project.talk()
    talk.user("Which port does the till use?")
    ref = talk.tool("Read", "[till]\nport = 7011\x07", file_path="/srv/till.ini")
    talk.model("It is 7011.")

    sections = project.memory.json("source", ref)["sections"]

    assert [section["context"] for section in sections] == [None, "before", "before", "after"]
    assert project.memory.ok("source", ref).out.splitlines() == [
        f"# {ref} (from {talk.file})",
        "",
        "  user (#c1-t1)",
        "    | Which port does the till use?",
        "",
        "  model calls Read /srv/till.ini (#c1-t2)",
        "    | /srv/till.ini",
        "",
        "> tool Read /srv/till.ini (#c1-t3)",
        "    | [till]",
        "    | port = 7011",
        "",
        "  model (#c1-t4)",
        "    | It is 7011.",
    ]


def test_a_long_result_is_cut_around_what_supports_the_entry(project):
    ref = project.talk().tool("WebFetch", f"{FILLER}The till listens on port 7011.\n{FILLER}", url="https://a.example")

    first = project.memory.json("source", "till listens")["sections"][0]

    assert (first["ref"], first["basis"]) == (ref, "inferred")
    assert "port 7011" in first["text"]
    assert len(first["text"]) < 4200
    assert project.memory.json("source", ref)["sections"][0]["text"].endswith("characters left out]")


def test_a_secret_is_hidden_before_it_is_cut(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    ref = project.talk().user(f"{'word ' * 796}{token} {FILLER}")

    assert "a1B2c3" not in project.memory.ok("source", ref).out


def test_a_whole_conversation_is_shown_by_its_opening(project):
    talk = project.talk()
    refs = [talk.user(f"Step {number}") for number in range(50)]

    assert [section["ref"] for section in project.memory.json("source", talk.ref)["sections"]] == refs[:20]


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("conversation:c1#t9", "conversation:c1 has no turn t9"),
        ("conversation:c2#t1", "your agent may have deleted it"),
    ],
)
def test_what_cannot_be_read_is_explained(project, ref, message):
    project.talk().user("Hello")

    assert message in project.memory.refused("source", ref)
