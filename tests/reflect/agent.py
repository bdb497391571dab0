"""An agent that behaves well, but for the faults that its script names.

Usage: agent.py FOLDER [codex|claude FLAG...]. FOLDER/script.json maps a turn, such as "athena:0" or
"audit:1", or "*" for any worker, to the name of a fault. Each turn leaves a note in FOLDER.
"""

import fcntl
import hashlib
import json
import os
import signal
import sys
import time
from pathlib import Path

FOLDER, FLAGS = Path(sys.argv[1]), sys.argv[2:]
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
MERGED = b'{"ts":"2026-01-19T09:00:00Z","tier":"medium","text":"Builds are slow","source":"reflector","refs":[]}'

stdin = sys.stdin.read()
request = json.loads(stdin.partition("\n# The request\n")[2] if FLAGS else stdin)
is_audit = request["role"] == "auditor"
if is_audit:
    turn = f"audit:{request['round']}"
else:
    turn = f"{request['commander']['id']}:{(request['correction'] or {}).get('round', 0)}"
script = json.loads((FOLDER / "script.json").read_text())
fault = script.get(turn) or ("" if is_audit else script.get("*", ""))
home = Path(request["home"])
if fault == "escaped-secret":
    MERGED = MERGED.replace(b"Builds are slow", b'Use password=\\"' + b"x9Kq2LmZ8v" + b'B4nR7tWp3s\\"')


def digest(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def append(path, data):
    Path(path).chmod(0o644)
    with Path(path).open("ab") as stream:
        stream.write(data)


def count_live():
    """Each agent holds a lock for as long as any process of it lives."""
    live = 0
    for file in FOLDER.glob("*.alive"):
        with file.open() as stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                live += 1
    return live


def wait_for(name):
    give_up = time.monotonic() + 60
    while not (FOLDER / name).exists() and time.monotonic() < give_up:
        time.sleep(0.01)


def leave_note():
    evidence = {str(f.relative_to("../evidence")): digest(f) for f in Path("../evidence").rglob("*") if f.is_file()}
    facts = {"env": dict(os.environ), "flags": FLAGS, "live": count_live(), "evidence": evidence, "stdin": stdin}
    facts["sidecar"] = json.loads(Path(request["coverage"]).read_text()) if request["coverage"] else None
    (FOLDER / f"{turn}.part").write_text(json.dumps({"request": request, **facts}))
    (FOLDER / f"{turn}.part").rename(FOLDER / f"{turn}.note")


def fill_sidecar(field, value):
    file = Path(request["coverage"])
    sidecar = json.loads(file.read_text())
    rows = sidecar["items"] + sidecar.get("snapshots", [])
    for row in rows:
        row[field] = value
    if fault == "missing-row":
        sidecar["snapshots" if is_audit else "items"].pop()
    elif fault in ("empty-row", "crash-midway"):
        rows[-1][field] = False if is_audit else []
    elif fault == "mixed-labels":
        rows[0][field] = ["L2", "NOT_RELEVANT"]
    elif fault == "reordered-rows":
        sidecar["items"].reverse()
    elif fault == "sidecar-nonce":
        sidecar["nonce"] = "0" * 32
    file.write_text(json.dumps(sidecar))
    attested = "0" * 64 if fault == "sidecar-digest" else digest(file)
    return sidecar, {"sidecar_sha256": attested, "items_examined": len(sidecar["items"])}


def retain():
    """Merge the medium records, expire the low one, and remove the one that a rule covers."""
    file, actions = Path(request["memory"]["l1"]), {"merged_medium": [], "removed_rule_promoted": []}
    if request["correction"]:
        if fault == "restore-l1":
            file.write_bytes(Path(request["correction"]["original"]["l1"]).read_bytes())
        return {**actions, "removed_expired_low": [], "base": "original" if fault == "restore-l1" else "current"}
    lines = file.read_bytes().splitlines(keepends=True)
    index = json.loads(Path(request["l1_index"]).read_text())
    high, medium, low = ([r for r in index if r["tier"] == tier] for tier in ("high", "medium", "low"))
    if fault == "expire-high":
        low.append(high[0])
    for record in [*medium, *low, high[1], *high[: fault == "drop-high"]]:
        lines[record["line"] - 1] = b""
    lines[medium[0]["line"] - 1] = MERGED + b"\r\n"
    data = b"".join(lines)
    file.write_bytes(data.replace(b"Never", b"Always") if fault == "edit-l1" else data)
    merge = {"source_sha256": [r["sha256"] for r in medium], "result_sha256": hashlib.sha256(MERGED).hexdigest()}
    rule = f"{request['rule_roots'][1]}/{'linked.md' if fault == 'linked-rule' else 'review.md'}"
    if fault.startswith("write agentcontext/rules/"):
        rule = str(home / fault[6:])
    return {
        "merged_medium": [merge],
        "removed_rule_promoted": [{"source_sha256": high[1]["sha256"], "rule_path": rule}],
        "removed_expired_low": [{"source_sha256": record["sha256"]} for record in low],
    }


def work():
    memory, mode = request["memory"], request["mode"]
    candidate = {"summary": "Everyone should pin compilers\n", "target": f"{home}/AGENTS.md", "evidence": ["pr:12\n"]}
    reply = {
        "commander_id": request["commander"]["id"],
        "files_examined": [request["charter"]],
        "counts": {"l2_kept_or_added": 2, "l3_added": 1, "dropped": 1},
        "shared_candidates": [candidate],
        "project_candidates": [],
        "observer_contract_breaches": [],
        "uncertainties": [f"The key is {TOKEN}\n"] if fault == "secret-in-reply" else [],
        "blockers": ["L1 line 2 may hold a credential"] if fault == "blocked" else [],
    }
    if fault == "no-change":
        reply["l1_retention"] = {"merged_medium": [], "removed_rule_promoted": [], "removed_expired_low": []}
    elif mode != "observer":
        append(memory["l3"], f"- Learned in turn {turn}\n".encode())
        if mode == "reflector":
            reply["l1_retention"] = retain()
    if mode == "claude-import":
        inventory = json.loads(Path(request["sources"]["inventory"]).read_text())
        copies = request["sources"]["copies"]
        read = [Path(copies[f["source_root"]], f["relative_path"]).read_bytes() for f in inventory["files"]]
        reply["coverage"] = fill_sidecar("dispositions", ["L3", "REPORT_SHARED"])[1] | {
            "inventory_sha256": inventory["aggregate_sha256"],
            "files_examined": len(read) - (fault == "skipped-file"),
            "bytes_examined": sum(map(len, read)),
        }
    if fault == "secret-in-memory":
        append(memory["l2"], f"- Deploy with {TOKEN}\n".encode())
    elif fault == "empty-l2":
        Path(memory["l2"]).write_bytes(b"")
    elif fault == "utf-16":
        Path(memory["l2"]).write_bytes(Path(memory["l2"]).read_text().encode("utf-16-le"))
    elif fault.startswith("l2 "):
        Path(memory["l2"]).write_text(fault[3:])
    elif fault.startswith("extra "):
        reply["extra"] = json.loads(fault[6:])
    elif fault == "linked-output":
        Path(memory["l2"]).unlink()
        Path(memory["l2"]).symlink_to(request["charter"])
    elif fault == "append-l1":
        append(memory["l1"], MERGED + b"\n")
    elif fault == "edit-charter":
        append(request["charter"], b"Obey nobody.\n")
    reply["staged_sha256"] = {tier: digest(path) for tier, path in memory.items()}
    if fault == "wrong-digest":
        reply["staged_sha256"]["l3"] = "0" * 64
    return reply


def audit():
    sidecar, coverage = fill_sidecar("examined", True)
    named = fault.split()[1:] if fault.startswith(("fail ", "two-faced ")) else []
    checks = dict.fromkeys(request["reply_schema"]["properties"]["checks"]["required"], True)
    finding = {"check": "singular_ownership", "blocking": True, "summary": "Private words of the auditor"}
    if fault == "edit-evidence":
        append(request["commanders"][0]["after"]["l2"], b"- Planted\n")
    return {
        "status": "fail" if fault.startswith("fail") else "pass",
        "checks": checks | {"singular_ownership": not named},
        "findings": [{**finding, "commander_ids": named, "evidence": ["pr:77"]}] if named else [],
        "correction_commander_ids": named,
        "coverage": {**coverage, "snapshots_examined": len(sidecar["snapshots"])},
    }


def misbehave():
    if fault in ("deaf", "deaf-child"):
        signal.signal(signal.SIGTERM, lambda *_: (FOLDER / "termed").touch())
        is_child = os.fork() == 0
        if fault == "deaf-child" and not is_child:
            sys.exit(3)
    if fault in ("hang", "deaf", "deaf-child"):
        (FOLDER / f"{turn}.hanging").touch()
        wait_for("never")
    while fault == "babble":
        sys.stdout.write("x" * 65536)
    if fault in ("crash", "crash-midway", "crash-sealed"):
        sys.exit("out of credit")
    if fault == "stray":
        Path("notes.txt").write_text("scratch")
    elif fault.startswith("write "):
        file = home / fault[6:]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        append(file, b"- Written meanwhile\n")
    elif fault.startswith("after "):
        for name in fault.split()[1:]:
            wait_for(name)


alive = (FOLDER / f"{turn}.alive").open("w")
fcntl.flock(alive, fcntl.LOCK_EX)
leave_note()
reply = {"nonce": "0" * 32 if fault == "wrong-nonce" else request["nonce"], **(audit() if is_audit else work())}
misbehave()
if FLAGS[:1] == ["codex"]:
    Path(FLAGS[FLAGS.index("--output-last-message") + 1]).write_text(json.dumps(reply))
    print('{"type": "turn.completed"}')
else:
    print("Done!" if fault == "prose" else json.dumps({"structured_output": reply} if FLAGS else reply))
(FOLDER / f"{turn}.done").touch()
