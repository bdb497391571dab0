import pytest

from memgit.history.turns import origins as finder
from tests.conversations.support import Project
from tests.history.turns.test_deciding import CASES

FACT = "The till listens on port 7011"
OTHER = "Receipts are printed on thermal paper"


@pytest.fixture
def project(home):
    project = Project(home)
    project.memory.git("init", "-q")
    return project


def origins(project, target):
    (entry,) = project.memory.json("blame", target)["entries"]
    return [(origin["ref"], origin.get("speaker"), origin["basis"]) for origin in entry["origins"]]


def write(project, talk, text, file="MEMORY.md"):
    talk.tool("Write", "Done", file_path=str(project.memory.root / file), content=text)


def note(conversation, *facts, indent=""):
    stamp = f"metadata:\n  originSessionId: {conversation}" if indent else f"originSessionId: {conversation}"
    return f"---\nname: till\n{stamp}\n---\n" + "".join(f"- {fact}\n" for fact in facts)


def citing(conversation, *more):
    return "\n".join(["Save\n", f"Memory-Source: conversation:{conversation}", *more])


def test_blame_follows_the_rule_that_holds_at_the_write(project):
    expected = []
    for number, (claim, lines) in enumerate(CASES.values()):
        talk = project.talk(f"c{number}")
        expected.append(talk.ref)
        for line in [*lines, f"write: - {claim}"]:
            kind, _, text = line.removeprefix("*").partition(": ")
            if kind == "write":
                write(project, talk, text)
            elif kind in ("tool", "memory"):
                folder = project.memory.root if kind == "memory" else project.folder
                ref = talk.tool("Read", text, file_path=str(folder / "MEMORY.md"))
            else:
                ref = getattr(talk, kind)(text)
            if line.startswith("*"):
                expected[-1] = ref
    entries = [f"- {claim} [source: conversation:c{number}]\n" for number, (claim, _) in enumerate(CASES.values())]
    project.memory.commit({"MEMORY.md": "".join(entries)})

    blamed = project.memory.json("blame")["entries"]

    assert [entry["origins"][0]["ref"] for entry in blamed] == expected


def test_with_nothing_recorded_the_turn_is_inferred(project):
    talk = project.talk()
    read = talk.tool("Read", "colour = red\ntill_port = 7011", file_path="/srv/till.ini")
    talk.model(f"{FACT}.")
    project.memory.commit({"MEMORY.md": f"- {FACT}\n- {OTHER}\n"})

    first, second = project.memory.json("blame")["entries"]

    (origin,) = first["origins"]
    assert (origin["ref"], origin["basis"], origin["date"]) == (read, "inferred", "2026-01-04")
    assert (origin["speaker"], origin["tool"], origin["target"]) == ("tool", "Read", "/srv/till.ini")
    assert origin["lines"] == ["till_port = 7011"]
    assert (first["sources"], second["origins"]) == ([], [])
    assert f"from {read}, tool Read /srv/till.ini (inferred)" in project.memory.ok("blame").out


def test_a_recorded_conversation_narrows_the_search(project):
    project.talk("c0", "2026-01-02").user(f"{FACT}.")
    said = project.talk().user("we moved the till to 7011")
    project.memory.commit({"MEMORY.md": f"- {FACT}\n- {OTHER}\n"}, citing("c1"))

    assert origins(project, FACT) == [(said, "user", "recorded")]
    assert origins(project, OTHER) == [("conversation:c1", "unknown", "recorded")]


def test_a_trailer_names_the_turn_of_a_conversation_that_is_gone(project):
    project.memory.write({"MEMORY.md": f"- {FACT}\n"})
    entry = project.memory.json("list")["entries"][0]["id"]
    project.memory.commit(message=citing("c9", f"Memory-Turn: {entry} conversation:c9#t4 tool"))

    assert origins(project, FACT) == [("conversation:c9#t4", "tool", "recorded")]


def test_a_conversation_that_is_gone_hides_no_log(box):
    box.git("init", "-q")
    box.commit({"memory/logs/2026-01-04.md": f"### till\n- {FACT}\n"})
    box.commit({"memory/MEMORY.md": f"- {FACT}\n- {OTHER}\n"}, citing("c9"))

    found = box.json("blame", FACT)["entries"][0]["origins"]

    assert [origin["ref"] for origin in found] == ["conversation:c9", "logs/2026-01-04#till"]
    assert box.json("source", FACT)["sections"][0]["ref"] == "logs/2026-01-04#till"
    assert "logs/2026-01-04#till" in box.ok("blame").out


@pytest.mark.parametrize("indent", ["", "  "])
def test_a_stamp_speaks_for_its_note_and_the_index_line(project, indent):
    project.memory.commit({"till.md": note("c1", FACT, indent=indent)})
    project.memory.commit({"MEMORY.md": "- [Checkout](till.md) — where to connect\n"})
    assert origins(project, FACT) == origins(project, "Checkout") == [("conversation:c1", "unknown", "recorded")]

    said = project.talk().user("we moved the till to 7011")
    assert origins(project, FACT) == origins(project, "Checkout") == [(said, "user", "recorded")]


def test_a_stamp_does_not_speak_for_a_line_of_a_later_commit(project):
    project.memory.commit({"till.md": note("c1", FACT)})
    project.memory.write({"till.md": note("c1", FACT, OTHER)})
    assert origins(project, OTHER) == []

    project.memory.commit()
    assert origins(project, OTHER) == []
    said = project.talk("c2").user("We print receipts on thermal paper.")
    assert origins(project, OTHER) == [(said, "user", "inferred")]


def test_a_stamp_does_not_speak_for_a_line_that_another_conversation_wrote(project):
    later = project.talk("c2")
    said = later.user("We print receipts on thermal paper.")
    write(project, later, note("c1", FACT, OTHER), "till.md")
    project.memory.commit({"till.md": note("c1", FACT, OTHER)})

    assert origins(project, OTHER) == [(said, "user", "inferred")]
    assert origins(project, FACT) == [("conversation:c1", "unknown", "recorded")]


def test_what_follows_the_write_is_no_origin(project):
    write(project, project.talk("c0", "2026-01-02"), f"- {FACT}\n")
    project.talk().user(f"{FACT}.")
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"})

    assert origins(project, FACT) == []


@pytest.mark.parametrize(
    ("speaker", "day", "is_found"), [("user", "04", True), ("model", "04", False), ("user", "06", False)]
)
def test_a_commit_bounds_the_search_to_within_a_day(project, speaker, day, is_found):
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"}, day="2026-01-03")
    getattr(project.talk(day=f"2026-01-{day}"), speaker)(f"{FACT}.")

    assert bool(origins(project, FACT)) is is_found


def test_each_sentence_may_have_its_own_turn(project):
    talk = project.talk()
    said = talk.user(f"{OTHER}, by the way.")
    read = talk.tool("Read", "till_port = 7011", file_path="/srv/till.ini")
    talk.model(f"{OTHER}. {FACT}.")
    project.memory.commit({"MEMORY.md": f"- {OTHER}. {FACT}.\n"})

    assert {ref for ref, *_ in origins(project, FACT)} == {said, read}
    assert "\n  and  conversation:c1#" in project.memory.ok("blame").out


def test_a_rewording_keeps_its_origin_and_a_new_value_does_not(project):
    said = project.talk("c1", "2026-01-02").user("we moved the till to 7011")
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"}, citing("c1"), day="2026-01-03")
    project.talk("c2").user("Tidy up your notes.")
    project.memory.commit({"MEMORY.md": "- The shop's till listens on TCP port 7011\n"}, citing("c2"))
    assert origins(project, "7011")[0] == (said, "user", "recorded")

    project.memory.commit({"MEMORY.md": "- The shop's till listens on TCP port 7012\n"})
    assert origins(project, "7012") == []
    corrected = project.talk("c3").user("No, the till is on 7012 now.")
    assert origins(project, "7012") == [(corrected, "user", "inferred")]


def test_a_note_that_its_resumed_conversation_wrote_again_keeps_anothers_correction(project):
    first = project.talk("c1", "2026-01-02")
    first.user(f"{FACT}.")
    project.memory.commit({"MEMORY.md": "- [Till](till.md)\n", "till.md": note("c1", FACT)})
    corrected = project.talk("c2", "2026-01-03").user("the till is on port 7012 now")
    later = note("c1", FACT.replace("7011", "7012"))
    write(project, project.talk("c1", "2026-01-04"), later, "till.md")
    project.memory.commit({"till.md": later})

    assert origins(project, "7012") == [(corrected, "user", "inferred")]


def test_a_yes_is_shown_with_what_it_agrees_to(project):
    talk = project.talk()
    talk.model("The build broke. Shall I pin Node to version 20 in CI?")
    talk.user("yes, do that")
    project.memory.commit({"MEMORY.md": "- Pin Node to version 20 in CI\n"})

    (origin,) = project.memory.json("blame")["entries"][0]["origins"]

    assert (origin["speaker"], origin["lines"]) == ("user", ["Shall I pin Node to version 20 in CI?", "yes, do that"])


def test_an_answer_is_remembered_without_its_text(project, monkeypatch):
    project.talk().user(f"{FACT}, says quartermaster.")
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"})
    first = project.memory.json("blame")
    project.talk("c2", "2026-02-01").user(f"{FACT}.")
    monkeypatch.delattr(finder, "trace")

    assert project.memory.json("blame") == first
    assert not any(b"quartermaster" in file.read_bytes() for file in project.memory.index_files())


def test_an_entry_that_was_added_to_keeps_the_origin_of_what_it_had(project):
    first = project.talk("c1", "2026-01-02").user("we moved the till to 7011")
    project.memory.commit({"MEMORY.md": f"- {FACT}.\n"}, citing("c1"), day="2026-01-03")
    second = project.talk("c2").user("The till has a keypad.")
    project.memory.commit({"MEMORY.md": f"- {FACT}. It has a keypad.\n"}, citing("c2"))

    assert [ref for ref, *_ in origins(project, FACT)] == [second, first]


def test_an_entry_that_was_rewritten_loses_what_was_recorded(project):
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"}, citing("c9"))
    project.memory.ok("edit", FACT, OTHER)

    assert origins(project, OTHER) == []


@pytest.mark.parametrize(("day", "kinds"), [("03", ["logs", "conversation"]), ("04", ["conversation", "logs"])])
def test_of_a_log_and_a_turn_the_first_report_wins(project, day, kinds):
    project.talk().user(f"{FACT}.")
    settings = 'format = 1\nlayout = "claude-code"\n[[files]]\nglob = "logs/*.md"\nrole = "log"\n'
    project.memory.commit({".memgit/config.toml": settings, f"logs/2026-01-{day}.md": f"### till\n- {FACT}\n"})
    project.memory.commit({"MEMORY.md": f"- {FACT}\n"})

    assert [ref.replace("/", ":").partition(":")[0] for ref, *_ in origins(project, "MEMORY.md")] == kinds
