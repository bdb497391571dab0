"""A stand-in judge. `python judge.py SCRIPT` answers each question by the first matching rule in a JSON file."""

import json
import os
import sys
from pathlib import Path

DEFAULTS = {"promote": "skip", "conflict": "unsure", "summary": "cut"}


def answer(request, rules):
    """A rule is [kind, a piece of the evidence, choice, items]. A choice of null leaves the question out."""
    answers = []
    for question in request["questions"]:
        evidence = question["evidence"]
        fitting = (rule[2:] for rule in rules if rule[0] == question["kind"] and rule[1] in json.dumps(evidence))
        choice, *items = next(fitting, [DEFAULTS.get(question["kind"], "keep")])
        blank = {"text": "", "section": "", "source": evidence.get("source", ""), "replaces": ""}
        if choice:
            answers.append({"id": question["id"], "choice": choice, "items": [blank | item for item in items]})
    return {"answers": answers}


if __name__ == "__main__":
    script = Path(sys.argv[1])
    request = json.load(sys.stdin)
    with script.with_suffix(".seen").open("a") as seen:
        print(json.dumps({"request": request, "env": dict(os.environ), "argv": sys.argv[2:]}), file=seen)
    reply = answer(request, json.loads(script.read_text()))
    if "--output-last-message" in sys.argv:
        Path(sys.argv[sys.argv.index("--output-last-message") + 1]).write_text(json.dumps(reply))
    else:
        print(json.dumps({"structured_output": reply} if "--json-schema" in sys.argv else reply))
