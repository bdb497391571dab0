"""Keeping the `[meta] Episode tags (canonical)` entry in step with the tags that episodes use."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.entries import read_entry, read_stamp
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets
from memgit.store.layouts import Role
from memgit.store.snapshot import saved
from memgit.text.tokens import stem
from memgit.upkeep.gc.facts import Facts
from memgit.upkeep.removal import writable_files
from memgit.upkeep.thresholds import GcSettings
from memgit.upkeep.wording import fits

_TAGS_LINE = lazy_pattern(r"^tags:([ \t]*(?:\n[ \t]*- .*)+|.*)", re.IGNORECASE | re.MULTILINE)
_TAG = lazy_pattern(r"\w[\w+#./:-]{0,39}(?: [\w+#./-]{1,20}){0,2}")
_TITLE = lazy_pattern(r"episode tags|canonical (?:episode )?tags", re.IGNORECASE)
_LIST = lazy_pattern(
    r"tags\b[^:：—–\n]{0,80}?(?:[:：—–]| -)\s*(.*?)(?=\.?[ \t]*(?:$|\n|\(|\[source)|\. )", re.IGNORECASE
)


@dataclass
class _Theme:
    """One tag in all its spellings. `name` is the canonical one."""

    name: str
    is_listed: bool
    uses: Counter[str] = field(default_factory=Counter)
    last_used: date = date.min


def plan_themes(plan: Plan, settings: GcSettings, facts: Facts) -> list[str]:
    """Update the canonical line, and return the tags that were added to it. Episodes are never rewritten."""
    entries = (entry for path in writable_files(plan) for entry in plan.snapshot.document(path).entries)
    entry = next(filter(_is_tag_line, entries), None)
    match = _LIST.search(entry.raw) if entry else None
    listed = [tag.strip() for tag in re.split("[,，、]", match[1]) if tag.strip()] if match else []
    themes = _gather(plan, listed, facts)
    new = [theme for theme in themes if not theme.is_listed and theme.uses.total() >= settings.min_tag_uses]
    if entry is None or match is None or not all(map(_TAG.fullmatch, listed)):
        if new and plan.snapshot.path_of(Role.EVICTIONS):
            message = f"there is no readable list of canonical tags to add these to: {_names(new[:10])}"
            fix = 'start one with `memgit add --category meta "Episode tags (canonical): TAG, TAG"`'
            plan.report("no-tag-line", message, level="note", fix=fix)
        return []
    chosen = [theme for theme in themes if theme.is_listed] + new
    head, tail = entry.raw[: match.start(1)], entry.raw[match.end(1) :]
    head += "" if listed or head[-1].isspace() else " "
    unused = [t for t in chosen if (plan.today - t.last_used).days > settings.unused_tag_days]
    spare = sorted(unused, key=lambda theme: theme.last_used) + [theme for theme in new[::-1] if theme not in unused]
    while spare and len(head + _names(chosen) + tail) > settings.max_tag_line_chars:
        chosen.remove(spare.pop(0))
    if [theme.name for theme in chosen] == listed or not _rewrite(plan, entry, head + _names(chosen) + tail):
        return []
    for theme in chosen:
        if others := sorted(set(theme.uses) - {theme.name.lower()}):
            plan.report("tag-spellings", f"the tag {theme.name} also stands for {', '.join(others)}", level="note")
    return [theme.name for theme in chosen if not theme.is_listed]


def _is_tag_line(entry: Entry) -> bool:
    stamp = read_stamp(entry.text)
    return stamp.family == "meta" and _TITLE.match(stamp.body) is not None


def _names(themes: Sequence[_Theme]) -> str:
    return ", ".join(theme.name for theme in themes)


def _gather(plan: Plan, listed: Sequence[str], facts: Facts) -> list[_Theme]:
    """Return the listed themes in their order, then the others, the most used first."""
    uses = [
        (tags, facts.file_day(path) or plan.today)
        for path in plan.snapshot.paths(Role.LOG)
        for tags in _read_tags(plan.snapshot.text(path))
    ]
    counts = Counter(tag for tags, _ in uses for tag in tags)
    buckets: dict[str, list[_Theme]] = {}
    by_tag: dict[str, _Theme] = {}
    themes: list[_Theme] = []
    for tag in [*listed, *sorted(counts, key=lambda tag: (-counts[tag], len(tag), tag))]:
        bucket = buckets.setdefault(stem(_letters(tag)), [])
        theme = next((theme for theme in bucket if _are_spellings(theme.name, tag)), None)
        if theme is None:
            theme = _Theme(tag, tag in listed)
            bucket.append(theme)
            themes.append(theme)
        by_tag[tag] = theme
    for tags, day in uses:
        # An episode that uses two spellings is one use.
        for tag in {by_tag[tag].name: tag for tag in tags}.values():
            by_tag[tag].uses[tag] += 1
            by_tag[tag].last_used = max(by_tag[tag].last_used, day)
    return sorted(themes, key=lambda theme: (not theme.is_listed, 0 if theme.is_listed else -theme.uses.total()))


def _read_tags(text: str) -> Iterator[list[str]]:
    """Yield the tags of each episode. A day's file may hold several, each with its own line."""
    for match in _TAGS_LINE.finditer(text):
        if not find_secrets(match[0]):
            pieces = re.split(r"[,，、]|\n[ \t]*- |\s#", match[1])
            tags = (piece.strip(" \t[]\"'`").lstrip("#").lower() for piece in pieces)
            yield list(dict.fromkeys(filter(_TAG.fullmatch, tags)))


def _letters(tag: str) -> str:
    return re.sub("[-_ ]", "", tag.lower())


def _are_spellings(first: str, second: str) -> bool:
    """Of two tags with one stem: "plan" and "planning" are one theme, and "plan" and "plane" are two."""
    shorter, longer = sorted(map(_letters, (first, second)), key=len)
    return shorter == longer or (2 < len(shorter) < len(longer) and longer.endswith(("s", "ing", "ed")))


def _rewrite(plan: Plan, entry: Entry, raw: str) -> bool:
    changed = plan.snapshot.document(entry.path).replaced({entry: raw})
    if not fits(plan, changed):
        plan.report("tags-not-added", "new episode tags wait until the file has room", level="note", path=entry.path)
        return False
    plan.add(
        "edit",
        "update the canonical episode tags",
        saved(changed),
        entries=[read_entry(raw, entry.kind)[0]],
        replaces=[entry.id],
        waives=["protected-removed"],
    )
    return True
