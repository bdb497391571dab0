"""Contents for small stores. Pins and question ids follow from these very bytes."""

import json
from datetime import date, timedelta

from tests.support import TODAY

HOT = "memories/MEMORY.md"
QUEUE = "episodes/.pending.md"


def ago(days):
    return date.fromisoformat(TODAY) - timedelta(days)


def dated(days, category, text):
    return f"[{ago(days)}][{category}] {text}"


def fill(hermes, *entries, limit=2200):
    hermes.write({HOT: "\n§\n".join(entries), "config.yaml": f"memory:\n  memory_char_limit: {limit}\n"})


def skill(name, body="Follow the steps."):
    return {f"skills/ops/{name}/SKILL.md": f"---\nname: {name}\ndescription: How to {name}\n---\n\n{body}\n"}


def saving(name, summary, day="2026-01-10"):
    """Return the words of a command line that saves a recall note."""
    times = ["--start", f"{day}T09:00", "--end", f"{day}T09:40"]
    return ["recall", "save", name, "--title", "Mower will not start", *times, "--summary", summary]


def end_conversation(hermes, name="c1"):
    """Queue a finished conversation, and return the words of the command line that did it."""
    said = {"user": "My mower will not start.", "assistant": "The plug is fouled."}
    lines = [json.dumps({"type": role, "message": {"role": role, "content": text}}) for role, text in said.items()]
    transcript = hermes.root.parent / f"{name}.jsonl"
    transcript.write_text("\n".join(lines) + "\n")
    words = ["recall", "event", name, "--transcript", transcript, "--ended"]
    hermes.ok(*words)
    return words
