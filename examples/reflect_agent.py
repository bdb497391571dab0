#!/usr/bin/env python3
"""The smallest useful agent for `memgit reflect`: it expires low observations after 30 days.

    memgit reflect run ID --agent "cmd:python3 examples/reflect_agent.py"

It reads no meaning, so it can neither import nor audit. Put a model where `is_expired` is.
"""

import hashlib
import json
import sys
from datetime import date, timedelta
from pathlib import Path


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def is_expired(line, today):
    try:
        record = json.loads(line)
        return record["tier"] == "low" and date.fromisoformat(record["ts"][:10]) < today - timedelta(30)
    except (ValueError, LookupError, TypeError):
        return False


request = json.load(sys.stdin)
if request["role"] != "worker" or request["mode"] == "claude-import":
    sys.exit("this agent only observes and reflects, for one commander")

memory = {tier: Path(path) for tier, path in request["memory"].items()}
with memory["l1"].open("rb") as stream:
    lines = stream.readlines()
today = date.fromisoformat(request["today"])
# Each record's id, by its line number. A set of ids, since a line may be repeated.
ids = {record["line"]: record["sha256"] for record in json.loads(Path(request["l1_index"]).read_text())}
expired = {ids[number] for number in ids if is_expired(lines[number - 1], today)}

reply = {
    "nonce": request["nonce"],
    "commander_id": request["commander"]["id"],
    "files_examined": [sha256(b"".join(lines))],
    "counts": {"l2_kept_or_added": 0, "l3_added": 0, "dropped": len(expired)},
    "shared_candidates": [],
    "project_candidates": [],
    "observer_contract_breaches": [],
    "uncertainties": ["L2 and L3 were not read"],
    "blockers": [],
}
if request["mode"] == "reflector":
    memory["l1"].write_bytes(b"".join(line for number, line in enumerate(lines, 1) if ids.get(number) not in expired))
    reply["l1_retention"] = {
        "merged_medium": [],
        "removed_rule_promoted": [],
        "removed_expired_low": [{"source_sha256": record} for record in sorted(expired)],
    }
reply["staged_sha256"] = {tier: sha256(file.read_bytes()) for tier, file in memory.items()}
json.dump(reply, sys.stdout)
