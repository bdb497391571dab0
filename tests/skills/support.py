"""Writing skills, and reading what became of them."""

import json
from datetime import date, timedelta

from tests.support import TODAY

USAGE = "skills/.usage.json"
DEPLOY = "skills/ops/deploy"


def skill(name, body="Follow the steps.", description=None):
    return f"---\nname: {name}\ndescription: {description or f'How to {name}'}\n---\n\n{body}\n"


def later(store, days):
    store.today = str(date.fromisoformat(TODAY) + timedelta(days=days))
    return store


def states(store, *options):
    return {found["name"]: found["state"] for found in store.json("skills", "list", *options)["skills"]}


def usage(store, path=USAGE):
    return json.loads(store.read(path))


def codes(result):
    return [finding["code"] for finding in result["findings"]]
