"""A stand-in for `gh pr list` and `gh pr view`. `python gh.py STATES ARGUMENTS...` answers from a JSON file."""

import json
import sys
from pathlib import Path

file, _, verb, *arguments = sys.argv[1:]
number = arguments.pop(0) if verb == "view" else None
options = dict(zip(arguments[::2], arguments[1::2], strict=True))
# Left to itself in a fork, the real one chooses the parent.
repository = options.get("--repo", "github.com/parent/agent")
with Path(file).with_suffix(".asked").open("a") as asked:
    print(repository, file=asked)

states = json.loads(Path(file).read_text()).get(repository)
if states is None or (number and number not in states):
    sys.exit("GraphQL: Could not resolve it")
if number:
    print(json.dumps({"number": int(number), "state": states[number]}))
else:
    wanted = options.get("--state", "open").upper()
    rows = [{"number": int(key), "state": state} for key, state in states.items() if wanted in (state, "ALL")]
    rows.sort(key=lambda row: -row["number"])
    print(json.dumps(rows[: int(options.get("--limit", 30))]))
