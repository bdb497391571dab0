from tests.conversations.support import Project

SETTINGS = ".memgit/config.toml"


def test_with_read_off_no_turn_is_found(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    ref = project.talk().user("The till listens on 7011")
    assert project.memory.run("source", ref).status == 0

    project.memory.write({SETTINGS: "[conversations]\nread = false\n"})

    assert project.memory.run("--json", "source", ref).json["error"]["code"] == "source-outside"


def test_a_misspelt_setting_is_named(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n", SETTINGS: "[conversations]\nraed = false\n"})
    ref = project.talk().user("The till listens on 7011")

    error = project.memory.run("--json", "source", ref).json["error"]

    assert "conversations.raed is not a setting" in error["message"]
