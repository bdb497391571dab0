"""`hook install codex`, and what its hooks commit."""

import json
import subprocess

import pytest

from tests.support import TOKEN, Sandbox

FACT = "Staging listens on port 8443"
THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def codex(home):
    """A home with keys and skills, and no memory yet."""
    box = Sandbox(home / ".codex")
    box.write({"auth.json": TOKEN, "config.toml": "", "skills/mine/SKILL.md": "Mine.\n", "AGENTS.md": "- Be brief\n"})
    return box


@pytest.fixture
def project(box):
    box.write({"MEMORY.md": "- Releases are tagged by hand\n", "AGENTS.md": "- Run make\n"})
    box.ok("init")
    box.commit()
    return box


def payload(cwd, event, tool=None, command="", **more):
    fields = {"session_id": "c1", "transcript_path": None, "cwd": str(cwd.root), "hook_event_name": event, **more}
    return json.dumps(fields | ({"tool_name": tool, "tool_input": {"command": command}} if tool else {}))


def fire(cwd, *args, **more):
    return cwd.ok("hook", "run", "codex", stdin=payload(cwd, *args, **more))


def patched(cwd, *headers, **more):
    lines = ["*** Begin Patch", *(f"*** {header}" for header in headers), "@@", "*** End Patch"]
    return fire(cwd, "PostToolUse", "apply_patch", "\n".join(lines), **more)


def test_install_keeps_other_hooks_and_leaves_trust_to_the_user(box):
    text = json.dumps(THEIRS, indent=2) + "\n"
    box.write({"elsewhere/hooks.json": text})
    env = {"CODEX_HOME": str(box.root / "elsewhere")}
    planned = box.json("hook", "install", "codex", "--dry-run", env=env)
    assert planned["changed"] == [str(box.root / "elsewhere/hooks.json")]
    assert box.read("elsewhere/hooks.json") == text

    assert "/hooks" in box.ok("hook", "install", "codex", env=env).err
    hooks = json.loads(box.read("elsewhere/hooks.json"))["hooks"]
    assert hooks["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert hooks["PostToolUse"][0]["matcher"] == "apply_patch|Bash"
    assert [file.name for file in (box.root / "elsewhere").iterdir()] == ["hooks.json"]
    assert box.ok("hook", "install", "codex", env=env).out == "already installed\n"
    box.ok("hook", "uninstall", "codex", env=env)
    assert box.read("elsewhere/hooks.json") == text


def test_hooks_that_cannot_be_read_refuse_before_the_home_is_adopted(codex, box):
    codex.write({"hooks.json": "{", "memories/MEMORY.md": "- One\n"})
    assert box.run("hook", "install", "codex").status == 1
    assert not (codex.root / ".git").exists()


@pytest.mark.parametrize("has_memory_at_install", [True, False])
def test_the_home_is_adopted_once_it_has_memory_and_only_that_is_committed(codex, box, has_memory_at_install):
    if has_memory_at_install:
        codex.write({"memories/MEMORY.md": "- One\n"})
    assert bool(box.json("hook", "install", "codex")["adopted"]) == has_memory_at_install
    codex.write({"memories/MEMORY.md": f"- One\n- {FACT}\n"})
    assert patched(box, f"Update File: {codex.root}/memories/MEMORY.md").out == ""
    assert "conversation:c1" in codex.git("log", "--format=%B", "--", "memories/MEMORY.md")

    Sandbox(codex.root / "memories").git("init", "-q")
    codex.write({"memories/extensions/ad_hoc/notes/tabs.md": "Indent with tabs\n"})
    fire(box, "PostToolUse", "Bash", "./note.sh")
    assert codex.trailers("Memory-Source") == ["conversation:c1"] and codex.trailers("Memory-Actor") == ["codex"]
    codex.git("add", "-A")
    tracked = [path for path in codex.git("ls-files").split() if not path.startswith(".")]
    assert tracked == ["memories/MEMORY.md", "memories/extensions/ad_hoc/notes/tabs.md"]


def test_a_patch_of_a_projects_memory_names_its_turn_and_leaves_the_instructions(codex, project):
    said = {"type": "UserMessage", "id": "u1", "content": [{"type": "text", "text": f"{FACT}. Remember that."}]}
    rows = [
        {"type": "session_meta", "payload": {"id": "c1", "cwd": str(project.root)}},
        {"type": "event_msg", "payload": {"type": "item_completed", "turn_id": "t1", "item": said}},
    ]
    lines = [json.dumps({"timestamp": "2026-01-04T10:00:00Z", **row}) + "\n" for row in rows]
    codex.write({"sessions/2026/01/04/rollout-2026-01-04T10-00-00-c1.jsonl": "".join(lines)})
    project.append("MEMORY.md", f"- {FACT}\n")
    project.append("AGENTS.md", "- Then lint\n")
    patched(project, "Update File: AGENTS.md", "Update File: MEMORY.md")
    assert "conversation:c1#u1 user" in project.trailers("Memory-Turn")[0]
    assert project.git("status", "--porcelain").split() == ["M", "AGENTS.md"]


def test_a_file_that_a_patch_moves_into_memory_is_committed(project):
    project.write({"topics/ports.md": f"- {FACT}\n"})
    patched(project, "Update File: draft.txt", "Move to: topics/ports.md")
    assert project.is_clean


def test_a_patch_on_another_machine_commits_nothing(project):
    project.append("MEMORY.md", "- Typed by hand\n")
    patched(project, "Update File: MEMORY.md", tool_target_is_remote=True)
    assert not project.is_clean


def test_a_shell_write_cites_the_conversation_and_an_edit_between_turns_does_not(project):
    project.append("MEMORY.md", "- Typed by hand\n")
    fire(project, "UserPromptSubmit")
    assert project.is_clean and project.trailers("Memory-Source") == []
    project.append("MEMORY.md", f"- {FACT}\n")
    fire(project, "PostToolUse", "Bash", "./note.sh")
    assert project.is_clean and project.trailers("Memory-Source") == ["conversation:c1"]


@pytest.mark.parametrize("stdin", ["", "[]", '{"hook_event_name": "PostToolUse", "tool_name": "apply_patch"}'])
def test_bad_input_never_blocks_codex(box, stdin):
    assert box.ok("hook", "run", "codex", stdin=stdin).out == ""


@pytest.mark.parametrize(("event", "tool"), [("PostToolUse", "apply_patch"), ("PostToolUse", "Bash"), ("Stop", None)])
def test_other_work_loads_neither_click_nor_the_core(codex, box, event, tool):
    box.ok("hook", "install", "codex")
    (group,) = json.loads(codex.read("hooks.json"))["hooks"][event]
    stdin = payload(box, event, tool, "*** Add File: logs/notes.md")
    options = {"env": box.env() | {"PYTHONPROFILEIMPORTTIME": "1"}, "capture_output": True, "text": True}
    done = subprocess.run(group["hooks"][0]["command"], shell=True, input=stdin, **options)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "memgit.hooks.events" in loaded and loaded.isdisjoint({"click", "dataclasses", "memgit.model"})
