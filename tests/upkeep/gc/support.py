"""Filling and reading a Hermes store."""

from datetime import date, timedelta

from tests.support import TODAY

HOT, USER = "memories/MEMORY.md", "memories/USER.md"
QUEUE, LOG = "episodes/.pending.md", "episodes/.gc.log"


def ago(days):
    return date.fromisoformat(TODAY) - timedelta(days)


def dated(days, category, text, size=0):
    """An entry of that age, padded to `size` characters with a word of its own."""
    entry = f"[{ago(days)}][{category}] {text}"
    return f"{entry} {text.lower().replace(' ', '') * size}"[:size] if size else entry


def fill(box, *entries, path=HOT, limit=None):
    box.write({path: "\n§\n".join(entries)})
    if limit:
        box.write({"config.yaml": f"memory:\n  memory_char_limit: {limit}\n"})


def held(box, path=HOT):
    return box.read(path).split("\n§\n") if box.read(path) else []


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def episodes(*tag_lines, age=1):
    return {f"episodes/{ago(age + n)}.md": f"## Work\ntags: {tags}\n" for n, tags in enumerate(tag_lines)}
