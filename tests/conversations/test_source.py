from tests.conversations.support import Project


def test_source_prints_a_result_with_its_tool_and_file(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    talk = project.talk()
    talk.user("Which port does the till use?")
    ref = talk.tool("Read", "till_port = 7011", file_path="/srv/till.ini")

    section = project.memory.json("source", ref)["sections"][0]

    assert (section["ref"], section["text"]) == (ref, "till_port = 7011")
    assert (section["speaker"], section["tool"], section["target"]) == ("tool", "Read", "/srv/till.ini")


def test_a_store_with_many_conversations_and_no_repository_is_told_to_get_one(home, monkeypatch):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    project.talk().user("The till listens on 7011.")
    assert project.memory.json("blame")["findings"] == []

    monkeypatch.setattr("memgit.history.turns.library._MANY_BYTES", 100)
    (note,) = project.memory.json("blame")["findings"]
    assert note["code"] == "no-index"
    assert note["fix"].endswith("init` makes one")

    project.memory.ok("init")
    assert project.memory.json("blame")["findings"] == []
