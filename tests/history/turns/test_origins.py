from tests.conversations.support import Project


def test_blame_names_the_turn_and_its_speaker(home):
    project = Project(home)
    said = project.talk().user("The till listens on port 7011.")
    project.memory.write({"MEMORY.md": "- The till listens on port 7011\n"})

    (origin,) = project.memory.json("blame")["entries"][0]["origins"]

    assert (origin["ref"], origin["speaker"], origin["basis"]) == (said, "user", "inferred")
