"""The keys and types that each command prints under `--json`, and its exit status, from real runs.

A list shows its keys only if it holds something, so each store is arranged to fill the lists.
"""

import json
import shlex
import sys
import tempfile
from pathlib import Path

from tests.conversations.support import Project
from tests.projects.checkouts import make_checkout, remember
from tests.projects.homes import claude_store
from tests.reflect.herd import Herd
from tests.released.pinning import assert_pinned
from tests.released.stores import HOT, QUEUE, ago, dated, end_conversation, fill, saving, skill
from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox

GROUPS = ("skills", "recall", "reflect", "hook", "projects", "excerpts")
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
# Their keys depend on the kind of question, and the ids of questions pin them.
OPAQUE = (".questions[].evidence", ".questions[].choices")
JUDGE = Path(__file__).parents[1] / "agents/judge.py"
STEPS = "rotate,promote,resolve,merge,prune,prs,overflow,budget,index,log,stamp"
LOG = "memory/logs/2026-01-19.md"


class Recorder:
    """Runs commands in a store, checks their exit status, and gathers the shape of what they print."""

    def __init__(self, store):
        self.store = store
        self.facts = set()

    def __call__(self, *words, status=0, error=None):
        ran = self.store.run("--json", *words)
        assert ran.status == status, ran.out + ran.err
        if error:
            assert ran.json["error"]["code"] == error
        command = " ".join(words[: 2 if words[0] in GROUPS else 1])
        self.facts.update(f"{command}: {fact}" for fact in describe(ran.json))
        return ran.json


def describe(value, path=""):
    if path:
        yield f"{path} {TYPES.get(type(value), 'null')}"
    if isinstance(value, dict) and path not in OPAQUE:
        for key, inner in value.items():
            yield from describe(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from describe(inner, f"{path}[]")


def judged_by(folder, *rules):
    script = folder / "rules.json"
    script.write_text(json.dumps(rules))
    return "--judge", "cmd:" + shlex.join([sys.executable, "-S", str(JUDGE), str(script)])


def test_entries_and_history(aeon):
    run = Recorder(aeon)
    ref = run("note", "deploy", "Staging uses port 8443")["ref"]
    run("add", "Staging uses port 8443", "--source", ref, "--dry-run")
    aeon.append(MEMORY, "- Renew the domain\n")
    run("add", "Staging uses port 8443", "--source", ref)
    run("add", "Staging uses port 8443 behind the proxy", "--file", "memory/topics/staging.md")
    run("edit", "Digests stay", "Digests stay under 3000 characters", "--source", ref)
    run("list")
    run("blame")
    run("source", ref)
    run("source", ref, "--entries")
    run("source", "mdb50c37bbe")
    forgotten = run("forget", "mdb50c37bbe", "--retract", "--reason", "it moved")
    run("search", "staging port", "--history")
    run("log")
    run("forget", "mail relay")
    run("report")
    run("undo", forgotten["run"])
    assert_pinned("json-entries", run.facts)


def test_diff(aeon):
    run = Recorder(aeon)
    aeon.commit({MEMORY: AEON_MEMORY.replace("characters", "characters [source: pr:1]")})
    aeon.write({MEMORY: "- Digests stay under 3000 characters [source: pr:2]\n- Renew the domain\n"})
    aeon.write({".gitignore": "private.md\n", "memory/topics/private.md": "- Tea is at four\n"})
    run("diff", "--patch")
    run("diff", "2020-01-01", "HEAD")
    run("review")
    run("review", "--accept")
    assert_pinned("json-diff", run.facts)


def test_verify(aeon, tmp_path):
    run = Recorder(aeon)
    aeon.commit({MEMORY: "- OPS-7 is open\n- The sale ends tomorrow\n", LOG: "### ops\n- OPS-7 is resolved\n"})
    run("verify", "--strict", status=1)
    run("verify", "--questions", tmp_path / "questions.json")
    run("verify", "--keep", "sale")
    assert_pinned("json-verify", run.facts)


def test_failures(aeon, tmp_path):
    run = Recorder(aeon)
    run("forget", "no such words", status=1, error="no-entry")
    run("forget", "er", status=1, error="ambiguous")
    run("add", f"Deploy with {TOKEN}", status=1, error="secret")
    run("add", "Tea is at four", "--source", "logs/2020-01-01#tea", status=1, error="source-missing")
    run("add", status=2, error="usage")
    run("source", "logs/2020-01-01#tea", status=1, error="source-missing")
    run("source", "no such words", status=2, error="bad-ref")
    run("sync", status=1, error="no-remote")
    aeon.commit({LOG: "### deploy\n- Staging answered\n"})
    run("flush", "--judge", "cmd:false", status=1, error="judge-failed")
    assert_pinned("json-failures", run.facts)


def test_store_and_report(box):
    run = Recorder(box)
    box.write({MEMORY: AEON_MEMORY, LOG: "### deploy\n- Staging uses port 8443\n"})
    box.write({"memory/logs/2025-12-20.md": "### mail\n- Sent\n", "memory/topics/keys.md": f"- Use {TOKEN}\n"})
    run("init")
    box.append(MEMORY, "- Staging uses port 8443 [source: logs/2026-01-19#deploy]\n- Staging uses port 9443\n")
    box.write({MEMORY: box.read().replace("2026-01-18", "2025-12-01").replace("4000", "3000")})
    box.write({"memory/logs/2025-12-20.md": "### mail\n- Lost\n"})
    run("status")
    findings = run("check", status=1)["findings"]
    run("commit", "--source", "logs/2026-01-19#deploy", status=1)
    run("status")
    run("report")
    run("report", "--output", box.root.parent / "report.html")
    (fix,) = [finding["fix"] for finding in findings if finding["code"] == "secret"]
    run("allow", fix.partition("memgit allow ")[2][:11], "--reason", "an example")
    run("check", "--restore")
    assert_pinned("json-store", run.facts)


def test_resolve(aeon):
    run = Recorder(aeon)
    aeon.commit({LOG: "### deploy\n- Staging uses port 8443\n"}, day="2026-01-19")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Staging uses port 8443\n- Staging uses port 9443\n"})
    run("resolve", "--strict", status=3)
    run("resolve", "--keep", "port 8443")
    assert_pinned("json-resolve", run.facts)


def test_upkeep(aeon, tmp_path):
    run = Recorder(aeon)
    long_entry = "- To restart the boiler, " + ", then ".join(f"check valve {n}" for n in range(20))
    aeon.commit(
        {
            ".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n",
            MEMORY: f"{AEON_MEMORY.replace('2026-01-18', '2025-12-01')}{long_entry}\n",
            "memory/logs/2025-12-20.md": "### mail\n- Sent\n",
            LOG: "### deploy\n- Lesson: migrate before restarting\n\n### news\n- Wrote the spring newsletter\n",
        }
    )
    run("idle", status=1)
    run("rotate", "--dry-run")
    run("window", "--dry-run")
    run("stamp", "--dry-run")
    run("flush", "--only", STEPS, "--questions", tmp_path / "questions.json", "--strict", status=3)
    run("flush")
    run("idle")
    run("flush")
    assert_pinned("json-upkeep", run.facts)


def test_gc(hermes):
    run = Recorder(hermes)
    entries = [dated(9, "tmp", "Scratch"), dated(20, "task", "Paint the shed"), "No date here"]
    entries += [dated(2, "fact", "Tea is hot"), dated(1, "fact", "Tea is hot")]
    fill(hermes, *entries, dated(9, "meta", "Episode tags (canonical): mail"))
    hermes.write({f"episodes/{ago(days)}.md": "tags: cron\n" for days in (1, 2, 3, 100)})
    hermes.write({QUEUE: "user\tLives in Porto\n", "sessions/20200101_000000_ab.jsonl": "{}"})
    run("gc")
    fill(hermes, dated(1, "rule", "Never deploy unless the build is green"), limit=50)
    assert run("gc", status=1)["over_limit"] == [HOT]
    assert_pinned("json-gc", run.facts)


def test_skills(hermes):
    run = Recorder(hermes)
    hermes.write(skill("browse", "The browser tool does not work.") | skill("deploy") | skill("review"))
    run("skills", "sweep")
    run("skills", "record", "browse", "--event", "success")
    run("skills", "pin", "browse")
    run("skills", "archive", "deploy")
    hermes.today = "2026-03-01"
    hermes.write({"episodes/2026-02-28.md": "- Had to deploy by hand\n"})
    run("skills", "sweep")
    run("skills", "list")
    run("skills", "catalog")
    (claim,) = run("skills", "claims", "--strict", status=3)["claims"]
    run("skills", "claims", "--confirm", claim["id"])
    run("skills", "restore", "deploy")
    run("skills", "unpin", "browse")
    assert_pinned("json-skills", run.facts)


def test_recall(hermes, tmp_path):
    run = Recorder(hermes)
    run(*saving("Fix-Mower", "The plug was fouled."), "--conversation", "c0")
    run(*saving("Repair-Mower", "The plug was fouled again.", "2026-01-12"))
    run("recall", "find", "mower")
    hermes.write({"memories/MEMORY-INDEX.md": None})
    run("recall", "reindex")
    run(*end_conversation(hermes))
    run("recall", "due", "--strict", status=3)
    fields = {"name": "Fix-Mower", "title": "Mower trouble", "summary": "The plug is fouled."}
    items = [{"section": name, "text": text} for name, text in fields.items()]
    run("recall", "due", *judged_by(tmp_path, ["recall-follow-up", "", "write", *items]))
    assert_pinned("json-recall", run.facts)


def test_reflect(tmp_path, monkeypatch):
    herd = Herd(tmp_path, ["athena"])
    monkeypatch.setattr(tempfile, "tempdir", str(herd.temp))
    run = Recorder(herd)
    run("reflect", "inventory", "--source-root", herd.sources)
    run(*herd.reflect("athena"))
    herd.script({"audit:0": "fail athena"})
    importing = ["--all", "--mode", "claude-import", "--source-root", herd.sources]
    run(*herd.reflect(*importing))
    herd.script({"*": "crash"})
    run(*herd.reflect(*importing), status=1)
    assert_pinned("json-reflect", run.facts)


def test_sync(pair):
    first, second = pair
    run = Recorder(second)
    first.commit({MEMORY: AEON_MEMORY.replace("4000", "3000")})
    first.git("push", "-q")
    second.write({MEMORY: AEON_MEMORY.replace("4000", "2000") + "- Renew the domain\n"})
    run("sync", status=1, error="conflict")
    run("sync", "--keep", "remote")
    assert_pinned("json-sync", run.facts)


def test_glue(aeon, home, tmp_path):
    run = Recorder(aeon)
    run("hook", "install")
    run("hook", "uninstall")
    Sandbox(home / ".claude/projects/-work/memory").write({"MEMORY.md": "- Tests run with make\n"})
    aeon.write({"../settings.json": '{"disableAllHooks": true}'})
    run("hook", "install", "claude-code", "--settings", tmp_path / "settings.json")
    run("hook", "skill")
    sizes = {"../base": "4000", "../ours": "3000", "../theirs": "2000"}
    aeon.write({path: AEON_MEMORY.replace("4000", size) for path, size in sizes.items()})
    run("merge-driver", "../base", "../base", "../theirs", MEMORY, "--dry-run")
    run("merge-driver", "../base", "../ours", "../theirs", MEMORY, status=1)
    assert_pinned("json-glue", run.facts)


def test_projects(box, home, tmp_path):
    run = Recorder(box)
    claude_store(home, tmp_path / "old", {"MEMORY.md": f"- See [it](lost.md)\n- The token is {TOKEN}\n"})
    claude_store(home, box.root, {"MEMORY.md": "".join(f"- Fact {n}\n" for n in range(201))})
    run("projects")
    run("projects", "merge", tmp_path / "old", box.root, status=1)
    (tmp_path / "old").symlink_to(box.root)
    claude_store(home, tmp_path / "old", {"MEMORY.md": "- One\n"})
    run("projects", "merge", tmp_path / "old")
    run("projects")
    assert_pinned("json-projects", run.facts)


def test_several_stores(tmp_path):
    app = make_checkout(tmp_path / "app")
    remember(app)
    run = Recorder(app)
    for words in ("list", "search port", "verify", "log", "projects search port", "projects verify"):
        run(*words.split())
    assert_pinned("json-stores", run.facts)


def test_later_corrections(home):
    project = Project(home)
    project.talk().user("Staging uses port 8443")
    project.memory.write({"MEMORY.md": "- Staging uses port 8443\n- Staging uses port 9443\n"})
    project.memory.ok("init")
    project.talk("c2", "2026-01-10").user("Staging moved from port 8443 to 9443")
    run = Recorder(project.memory)
    run("verify")
    run("resolve")
    assert_pinned("json-corrections", run.facts)


def test_excerpts(home):
    project = Project(home)
    project.memory.ok("init")
    said = project.talk().user("Staging uses port 8443")
    run = Recorder(project.memory)
    project.memory.ok("add", "Staging uses port 8443", "--source", said)
    run("excerpts", "keep")
    run("excerpts", "purge", "--all")
    assert_pinned("json-excerpts", run.facts)
