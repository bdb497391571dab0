import json
import re
import shlex
import sys

import click
import pytest
import yaml

from memgit.cli.app import cli
from tests.oracle import hermes_says
from tests.support import TOKEN, Sandbox

THEIRS = {"type": "command", "command": "memgit hook run claude-code && say done"}
CLAUDE = {"model": "é", "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [THEIRS]}], "PreCompact": []}, "z": 1}
EVENTS = ["post_tool_call", "pre_llm_call", "on_session_end", "on_session_finalize"]
CONFIGS = {
    "no hooks": f"# Mine\nmodel:\n  api_key: {TOKEN}  # private\n\n# The end\n",
    "empty file": "",
    "only comments": "# Nothing yet",
    "no final newline": "model: local",
    "empty braces": "hooks: {}  # none yet\nhooks_auto_accept: false\n",
    "null": "hooks:\n  # post_tool_call: []\nmodel: local\n",
    "null at the end": "model: local\nhooks: ~",
    "empty list": "hooks:\n    post_tool_call: []\n    pre_llm_call:\nmodel: local\n",
    "block list": "hooks:\n  post_tool_call:  # mine\n    # Lint\n    - command: lint\n      timeout: 5\n#\nx: 1\n",
    "indentless list": "hooks:\n  post_tool_call:\n  - {command: lint}\n  output_spill:\n    max: 3\n",
    "flow list": "hooks:\n  post_tool_call: [{command: lint}]\n",
    "flow hooks": "hooks: {pre_tool_call: [{command: a}], post_tool_call: [{command: b}]}\n",
    "json": '{"model": "local"}',
    "document marks": "---\nmodel: local\n...\n",
    "text that looks like hooks": "prompt: |\n  hooks:\n    post_tool_call: []\n",
    "windows": "\ufeffmodel: é\r\nhooks:\r\n  pre_tool_call:\r\n    - command: a\r\n",
    "anchors": "base: &b {timeout: 5}\nhooks: &h\n  post_tool_call:\n    - <<: *b\n      command: lint\n",
}


@pytest.mark.parametrize(("indent", "newline", "mark"), [(2, "\n", ""), ("\t", "\r\n", "\ufeff")])
def test_claude_settings_keep_everything_and_return_to_their_bytes(box, home, indent, newline, mark):
    text = mark + (json.dumps(CLAUDE, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline)
    box.write({"dotfiles/settings.json": text})
    real, link = box.root / "dotfiles/settings.json", home / "config/settings.json"
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    env = {"CLAUDE_CONFIG_DIR": str(link.parent)}

    assert box.json("hook", "install", "claude-code", "--dry-run", env=env)["changed"] == [str(real)]
    assert real.read_bytes() == text.encode()
    box.ok("hook", "install", "claude-code", env=env)
    hooks = json.loads(real.read_bytes())["hooks"]
    assert list(hooks) == ["PostToolUse", "PreCompact", "UserPromptSubmit", "Stop", "SessionEnd", "SessionStart"]
    assert hooks["PostToolUse"][0] == CLAUDE["hooks"]["PostToolUse"][0]
    assert box.ok("hook", "install", "claude-code", env=env).out == "already installed\n"
    box.ok("hook", "uninstall", "claude-code", env=env)
    assert real.read_bytes() == text.encode() and link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_installing_for_a_second_store_keeps_the_first(aeon, tmp_path, home):
    other = aeon.clone(tmp_path / "it's (another) store")
    for store in (aeon, other, other):
        store.ok("hook", "install", "claude-code")
    ((hook,),) = (group["hooks"] for group in json.loads((home / ".claude/settings.json").read_text())["hooks"]["Stop"])
    assert shlex.split(hook["command"])[-4:] == ["--root", str(aeon.root), "--root", str(other.root)]


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": 3}', '{"hooks": {"Stop": "x"}}', '{"a": 1, "a": 2}'])
def test_claude_settings_that_cannot_be_merged_are_left_alone(box, text):
    box.write({"settings.json": text})
    assert "nothing changed" in box.refused("hook", "install", "claude-code", "--settings", "settings.json")


@pytest.mark.parametrize("name", CONFIGS)
def test_hermes_settings_keep_every_byte(box, name):
    text = CONFIGS[name]
    box.write({"config.yaml": text, ".memgit/config.toml": 'layout = "hermes"\n', "memories/MEMORY.md": ""})
    (box.root / "config.yaml").chmod(0o600)
    box.ok("hook", "install", "hermes")
    before, after = yaml.safe_load(text) or {}, yaml.safe_load(box.read("config.yaml"))
    for event in EVENTS:
        ours, *theirs = after["hooks"][event]
        assert "hook run hermes" in ours["command"] and theirs == ((before.get("hooks") or {}).get(event) or [])
    assert box.ok("hook", "install", "hermes").out == "already installed\n"
    box.ok("hook", "uninstall", "hermes")
    assert box.read("config.yaml") == text and (box.root / "config.yaml").stat().st_mode & 0o777 == 0o600


def test_the_hooks_can_be_removed_after_hermes_rewrote_its_settings(hermes):
    hermes.write({"config.yaml": CONFIGS["block list"]})
    hermes.ok("hook", "install", "hermes")
    script = "import os, utils, yaml\nfile = os.environ['HERMES_HOME'] + '/config.yaml'\n"
    hermes_says(hermes, script + "utils.atomic_yaml_write(file, yaml.safe_load(open(file)))")
    assert "#" not in hermes.read("config.yaml")
    hermes.ok("hook", "uninstall", "hermes")
    assert yaml.safe_load(hermes.read("config.yaml")) == yaml.safe_load(CONFIGS["block list"])


@pytest.mark.parametrize(
    "text",
    [f"key: {TOKEN}: [", "- a\n", "hooks: [a]\n", "hooks:\n  post_tool_call: lint\n",
     "hooks:\n  pre_tool_call: &a\n    - command: x\n  post_tool_call: *a\n"],
)  # fmt: skip
def test_hermes_settings_that_cannot_be_merged_are_left_alone(hermes, text):
    hermes.write({"config.yaml": text})
    error = hermes.refused("hook", "install", "hermes")
    assert "config.yaml" in error and "ghp_" not in error


def test_the_active_profile_is_found_and_adopted_without_its_keys(box, home):
    assert "no Hermes home" in box.refused("hook", "install", "hermes")
    Sandbox(home / ".hermes").write({"active_profile": "work\n"})
    profile = Sandbox(home / ".hermes/profiles/work")
    profile.write({"config.yaml": "model: local\n", ".env": "KEY=value\n"})
    assert "--accept-hooks" in box.ok("hook", "install", "hermes").err
    assert "hook run hermes" in profile.read("config.yaml")
    assert profile.git("ls-files") == ".memgit/config.toml" and profile.is_clean


def test_the_skill_is_valid_and_teaches_only_commands_and_options_that_exist(box):
    _, front, body = box.ok("hook", "skill").out.split("---\n", 2)
    fields = yaml.safe_load(front)
    assert fields["name"] == "memgit" and len(fields["description"]) <= 1024
    unwrapped = body.replace("\\\n", "")
    lines = [shlex.split(line, comments=False) for line in re.findall(r"(?m)^memgit (.*?)(?: +# .*)?$", unwrapped)]
    assert len(lines) > 10
    for name, *words in lines:
        top = click.Context(cli, **cli.context_settings)
        cli.get_command(top, name).make_context(name, words, top)


@pytest.mark.parametrize("prefix", ["MEMGIT_ACTOR=me ", "timeout 5 ", "cd /x; "])
def test_a_command_that_the_user_wrapped_is_theirs(box, prefix):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"{prefix}memgit hook run claude-code"}]}]}}
    box.write({"settings.json": json.dumps(theirs)})
    for verb in ("install", "uninstall"):
        box.ok("hook", verb, "claude-code", "--settings", "settings.json")
    assert json.loads(box.read("settings.json")) == theirs


@pytest.mark.parametrize("host", ["claude-code", "hermes"])
def test_installing_again_keeps_a_timeout_that_the_user_changed(hermes, host):
    words = ("hook", "install", host, "--settings", "settings")
    hermes.ok(*words)
    tuned = re.sub(r'(timeout"?): 30', r"\1: 7", hermes.read("settings"))
    hermes.write({"settings": tuned.replace(sys.executable, "/old/python")})
    hermes.ok(*words)
    assert hermes.read("settings") == tuned and ": 7" in tuned


def test_a_setting_saved_while_memory_is_being_adopted_is_kept(box, home, monkeypatch):
    claude = Sandbox(home / ".claude")
    claude.write({"projects/-work/memory/MEMORY.md": "- One\n"})
    monkeypatch.setattr(
        "memgit.hooks.installation._adopt", lambda *_: claude.write({"settings.json": '{"model": "x"}'})
    )
    box.ok("hook", "install", "claude-code")
    assert list(json.loads(claude.read("settings.json"))) == ["model", "hooks"]


def test_install_says_when_claude_code_will_not_run_the_hooks(box):
    box.write({"settings.json": '{"disableAllHooks": true}'})
    assert "disableAllHooks" in box.ok("hook", "install", "claude-code", "--settings", "settings.json").err
