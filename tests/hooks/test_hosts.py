import fcntl
import json
import subprocess

import pytest

from memgit.hooks import recording
from tests.oracle import hermes_says
from tests.support import MEMGIT, MEMORY, TOKEN, Sandbox

SKILL = "---\nname: deploy\ndescription: Ship it.\n---\nRun the script.\n"
HERMES_SETUP = """
import yaml, os
from agent.shell_hooks import register_from_config
from hermes_cli.config import load_config
from hermes_cli.plugins import invoke_hook
assert len(register_from_config(load_config(), accept_hooks=True)) == 4
def tool(name, args, result='{"success": true}', status="ok"):
    invoke_hook("post_tool_call", tool_name=name, args=args, result=result, session_id="s1", status=status)
"""


@pytest.fixture
def claude(home, box):
    """The memory of a project, with the hooks installed."""
    memory = Sandbox(home / ".claude/projects/-work/memory")
    memory.write({"MEMORY.md": "- Tests run with make\n"})
    box.ok("hook", "install", "claude-code")
    return memory


def payload(memory, event, tool=None, cwd="/", **given):
    transcript = str(memory.root.parent / "c1.jsonl")
    fields = {"session_id": "c1", "transcript_path": transcript, "cwd": str(cwd), "hook_event_name": event}
    return json.dumps(fields | ({"tool_name": tool, "tool_input": given} if tool else {}))


def fire(memory, event, tool=None, **given):
    return Sandbox(memory.root.parent).ok("hook", "run", "claude-code", stdin=payload(memory, event, tool, **given))


def wrote(memory, path, **options):
    return fire(memory, "PostToolUse", "Edit", file_path=str(memory.root / path), **options)


def run_installed(home, stdin, cwd, **env):
    """Run the command in the settings as Claude Code does, through a shell."""
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    options = {"cwd": cwd.root, "env": cwd.env() | env, "capture_output": True, "text": True}
    return subprocess.run(group["hooks"][0]["command"], shell=True, input=stdin, **options)


def usage(store, path="skills/.usage.json"):
    return json.loads(store.read(path))["deploy"]


def test_a_write_becomes_a_commit_that_cites_the_conversation(claude, home, box):
    box.write({"json.py": "raise SystemExit(2)\n"})
    claude.append("MEMORY.md", "- Staging uses port 8443\n")
    done = run_installed(home, payload(claude, "PostToolUse", "Write", file_path=str(claude.root / "MEMORY.md")), box)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert claude.ops() == ["init", "capture"] and claude.is_clean
    assert claude.trailers("Memory-Source") == ["conversation:c1"]
    assert claude.trailers("Memory-Actor") == ["claude-code"]
    assert len(claude.trailers("Memory-Entry")) == 1


@pytest.mark.parametrize(("event", "tool"), [("PostToolUse", "Write"), ("PostToolUse", "Bash"), ("Stop", None)])
def test_other_work_loads_neither_click_nor_the_core(claude, home, box, event, tool):
    stdin = payload(claude, event, tool, cwd=box.root, file_path=str(box.root / "logs/notes.md"))
    done = run_installed(home, stdin, box, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "memgit.hooks.events" in loaded and loaded.isdisjoint({"click", "dataclasses", "memgit.model"})


def test_an_edit_between_turns_does_not_cite_the_conversation_and_a_shell_edit_does(claude):
    claude.append("MEMORY.md", "- Typed by hand\n")
    assert fire(claude, "UserPromptSubmit").out == ""
    assert claude.is_clean and claude.trailers("Memory-Source") == []
    claude.append("MEMORY.md", "- Echoed by the agent\n")
    fire(claude, "PostToolUse", "Bash", command="echo")
    assert claude.is_clean and claude.trailers("Memory-Source") == ["conversation:c1"]


def test_a_shell_edit_is_found_from_a_folder_below_the_projects_top(claude, aeon, home):
    slug = "".join(char if char.isalnum() else "-" for char in str(aeon.root))
    memory = Sandbox(home / ".claude/projects" / slug / "memory")
    memory.write({"MEMORY.md": "- First fact\n"})
    event = json.loads(payload(memory, "Stop", cwd=aeon.root / "memory"))
    aeon.ok("hook", "run", "claude-code", stdin=json.dumps(event | {"transcript_path": f"{home}/other/c1.jsonl"}))
    assert memory.ops() == ["capture", "init"]
    assert memory.trailers("Memory-Source", "HEAD^") == ["conversation:c1"]


def test_the_folder_that_the_user_chose_for_memory_is_adopted(home, box):
    Sandbox(home).write({".claude/settings.json": '{"autoMemoryDirectory": "~/notes"}'})
    memory = Sandbox(home / "notes")
    memory.write({"MEMORY.md": "- One\n", "tests.md": "Run make.\n"})
    box.ok("hook", "install", "claude-code")
    memory.append("tests.md", "\nThen lint.\n")
    wrote(memory, "tests.md")
    assert memory.is_clean and memory.trailers("Memory-Source") == ["conversation:c1"]


def test_memory_inside_a_dotfiles_repository_is_not_committed_unasked(home, box):
    dotfiles, memory = Sandbox(home), Sandbox(home / ".claude/projects/-work/memory")
    dotfiles.git("init", "-q")
    memory.write({"MEMORY.md": "- Private\n"})
    assert "not committed unasked" in box.ok("hook", "install", "claude-code").err
    assert "not committed unasked" in wrote(memory, "MEMORY.md").json["systemMessage"]
    assert dotfiles.head == "" and not (memory.root / ".git").exists()


def test_installing_from_the_top_of_the_dotfiles_does_not_name_them_to_the_hooks(home):
    dotfiles = Sandbox(home)
    dotfiles.git("init", "-q")
    dotfiles.write({".claude/projects/-work/memory/MEMORY.md": "- One\n"})
    assert dotfiles.json("hook", "install", "claude-code")["stores"] == []
    assert "--root" not in (home / ".claude/settings.json").read_text()


def test_a_projects_store_is_committed_only_once_it_is_named(aeon, home):
    aeon.append(MEMORY, "- Staging uses port 8443\n")
    wrote(aeon, MEMORY, cwd=aeon.root)
    assert aeon.ops() == []
    aeon.ok("hook", "install", "claude-code")
    run_installed(home, payload(Sandbox(home / "x/y"), "Stop", cwd=home), aeon)
    assert aeon.ops() == []
    aeon.write({"README.md": "Work in progress.\n"})
    run_installed(home, payload(Sandbox(home / "x/y"), "Stop", cwd=aeon.root), aeon)
    assert aeon.trailers("Memory-Source") == ["conversation:c1"]
    assert aeon.git("status", "--porcelain") == " M README.md"


def test_a_secret_is_held_back_and_the_agent_is_told_where_it_is(claude):
    claude.append("MEMORY.md", f"- The token is {TOKEN}\n")
    ran = wrote(claude, "MEMORY.md")
    assert "MEMORY.md:2: held back" in ran.json["hookSpecificOutput"]["additionalContext"]
    assert "Only the user" in ran.json["hookSpecificOutput"]["additionalContext"]
    assert TOKEN not in ran.out + ran.err and claude.ops() == ["init"]


def test_the_command_that_restores_a_loss_works_where_the_agent_is(claude, aeon):
    text = "".join(f"- fact {n}\n" for n in range(20))
    claude.commit({"MEMORY.md": text})
    claude.write({"MEMORY.md": ""})
    command = wrote(claude, "MEMORY.md").json["systemMessage"].split("`")[1]
    subprocess.run(command, shell=True, cwd=aeon.root, check=True)
    assert claude.read("MEMORY.md") == text and aeon.is_clean


def test_a_held_lock_is_not_waited_out_and_the_edit_lands_later(claude, monkeypatch):
    monkeypatch.setattr(recording, "LOCK_WAIT_SECONDS", 0.01)
    claude.append("MEMORY.md", "- Staging uses port 8443\n")
    with (claude.root / ".git/memgit/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another process" in wrote(claude, "MEMORY.md").err
    fire(claude, "Stop")
    assert claude.trailers("Memory-Source") == ["conversation:c1"]


@pytest.mark.parametrize("conversation", ["a b\nMemory-Op: forged [x]", "", None, TOKEN])
def test_an_odd_conversation_id_never_costs_the_commit(claude, conversation):
    claude.append("MEMORY.md", "- Staging uses port 8443\n")
    event = json.loads(payload(claude, "Stop")) | {"session_id": conversation}
    claude.ok("hook", "run", "claude-code", stdin=json.dumps(event))
    assert claude.ops() == ["init", "capture"] and TOKEN not in claude.git("log")


@pytest.mark.parametrize("host", ["claude-code", "hermes"])
@pytest.mark.parametrize(
    "stdin", [b"", b"[]", b"\xff{", b"[" * 100_000, b'{"tool_name": 1, "extra": 2, "cwd": []}'], ids=len
)
def test_bad_input_exits_0_and_prints_nothing_for_the_host(box, host, stdin):
    assert box.ok("hook", "run", host, stdin=stdin).out == ""


@pytest.mark.parametrize("words", ["hook run", "hook run claude", "hook run hermes --x", "--today x hook run hermes"])
def test_a_usage_error_exits_1(box, words):
    done = subprocess.run([*MEMGIT, *words.split()], cwd=box.root, input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr[:6]) == (1, "usage:")


def test_broken_settings_and_a_crash_exit_0(claude, monkeypatch):
    claude.write({".memgit/config.toml": "layout = ["})
    assert "not valid TOML" in wrote(claude, "MEMORY.md").err
    monkeypatch.setattr(recording, "record", None)
    assert "hook failed: TypeError" in wrote(claude, "MEMORY.md").err


def test_claude_codes_skills_are_counted_and_only_a_finished_turn_is_a_success(claude, home):
    skills = Sandbox(home / ".claude/skills")
    skills.write({"deploy/SKILL.md": SKILL})
    skills.ok("init")
    fire(claude, "PostToolUse", "Read", file_path=str(skills.root / "deploy/SKILL.md"))
    skills.write({"deploy/notes.md": "More.\n"})
    wrote(skills, "deploy/notes.md")
    assert skills.trailers("Memory-Source") == ["conversation:c1"]
    assert fire(claude, "PostToolUse", "Skill", skill="some-plugin:other").err == ""
    fire(claude, "PostToolUse", "Skill", skill="deploy")
    fire(claude, "UserPromptSubmit")
    fire(claude, "Stop")
    record = usage(skills, ".usage.json")
    assert (record["view_count"], record["patch_count"], record["use_count"]) == (1, 1, 1)
    assert not record.get("last_successful_apply_at")
    fire(claude, "PostToolUse", "Skill", skill="deploy")
    fire(claude, "Stop")
    assert usage(skills, ".usage.json")["last_successful_apply_at"]


def test_hermes_own_hook_code_commits_its_memory_and_its_file_edits(hermes):
    hermes.ok("hook", "install", "hermes")
    script = """
from tools.memory_tool import MemoryStore
store = MemoryStore(2200, 1375)
store.load_from_disk()
tool("memory", {"action": "add"}, json.dumps(store.add("memory", "Staging uses port 8443")))
home = os.environ["HERMES_HOME"]
open(f"{home}/memories/garden.md", "w").write("- Water on Sundays\\n")
tool("patch", {"mode": "patch", "patch": f"*** Begin Patch\\n*** Add File: {home}/memories/garden.md\\n+x"})
open(f"{home}/memories/garden.md", "a").write("- Mow in May\\n")
tool("terminal", {"command": "echo"})
print(json.dumps(invoke_hook("pre_llm_call", session_id="s1", user_message="hello", platform="cli")))
"""
    assert hermes_says(hermes, HERMES_SETUP + script) == []
    assert hermes.ops() == ["init", "capture", "capture", "capture"] and hermes.is_clean
    assert [e["sources"] for e in hermes.json("list")["entries"] if "8443" in e["text"]] == [["conversation:s1"]]
    assert hermes.trailers("Memory-Source") == ["conversation:s1"]
    assert "config.yaml" not in hermes.git("ls-files")


def test_hermes_own_hook_code_reports_a_skills_success_and_a_request_to_remember(box):
    box.write({"memories/MEMORY-INDEX.md": "", "skills/ops/deploy/SKILL.md": SKILL, "config.yaml": "model: local\n"})
    box.ok("hook", "install", "hermes")
    script = """
from tools.skills_tool import _skill_view_with_bump
invoke_hook("pre_llm_call", session_id="s1", user_message="Remember this: the mower needs oil", platform="cli")
tool("skill_view", {"name": "deploy"}, _skill_view_with_bump({"name": "deploy"}))
invoke_hook("on_session_end", session_id="s1", completed=True, interrupted=False, platform="cli")
"""
    hermes_says(box, HERMES_SETUP + script)
    assert usage(box)["last_successful_apply_at"]
    assert (usage(box)["view_count"], usage(box)["use_count"]) == (1, 1)
    assert "s1" in box.ok("recall", "due", "--json").out


def test_a_cloned_hermes_profile_never_commits_to_the_home_it_was_cloned_from(hermes, tmp_path):
    profile = Sandbox(tmp_path / "profile")
    profile.write({"memories/MEMORY.md": "Other"})
    hermes.append("memories/USER.md", "\n§\nLikes tea")
    event = json.dumps({"hook_event_name": "post_tool_call", "tool_name": "memory", "session_id": "s1"})
    ran = hermes.ok("-C", hermes.root, "hook", "run", "hermes", stdin=event, env={"HERMES_HOME": str(profile.root)})
    assert "memgit hook install hermes" in ran.err and hermes.ops() == ["init"]
