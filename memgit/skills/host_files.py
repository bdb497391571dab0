"""The files in which a host names skills. None of them is trusted to be valid."""

import re
from collections.abc import Mapping
from typing import Any

from memgit.formats.structured import BadYamlError, load_json, load_yaml
from memgit.formats.text import append_text, decode, plain_text, split_lines

ARCHIVE = ".archive"
SUPPRESSED = ".curator_suppressed"
BUNDLED = ".bundled_manifest"
HUB_LOCK = ".hub/lock.json"
CRON_JOBS = "cron/jobs.json"
AEON_SCHEDULE = "aeon.yml"


def is_folder_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w .+-]{0,63}", name) is not None


def without_clash_suffix(folder: str) -> str:
    """Drop the time that tells a second archived copy from the first."""
    return re.sub(r"-\d{14}$", "", folder)


def read_cron_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the skills that any job names, paused ones too. None if the file cannot be understood."""
    jobs = _load(data)
    jobs = jobs.get("jobs", []) if isinstance(jobs, dict) else jobs
    jobs = list(jobs.values()) if isinstance(jobs, dict) else jobs
    if not isinstance(jobs, list):
        return None
    values = [job.get(key) for job in jobs if isinstance(job, dict) for key in ("skill", "skills")]
    names = (name for value in values for name in (value if isinstance(value, list) else [value]))
    return frozenset(name.strip().strip("/") for name in names if isinstance(name, str))


def read_scheduled_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the skills that Aeon's schedule has not turned off. None if the file cannot be understood."""
    try:
        config = load_yaml(plain_text(data))
    except BadYamlError:
        return None
    config = dict(config) if isinstance(config, dict) else {}
    listed = config.pop("skills", None)
    jobs = listed.items() if isinstance(listed, dict) else ()
    enabled = (str(name) for name, job in jobs if not isinstance(job, dict) or job.get("enabled") is not False)
    # Chains and reactive triggers run skills whose own schedule is off.
    return frozenset([*enabled, *re.findall(r"[\w-]+", str([config.get("chains"), config.get("reactive")]))])


def read_hub_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the names and folders of what the hub installed. None if the file cannot be understood."""
    lock = _load(data)
    installed = (lock.get("installed") or {}) if isinstance(lock, dict) else None
    if not isinstance(installed, dict):
        return None
    folders = (entry.get("install_path") for entry in installed.values() if isinstance(entry, dict))
    return frozenset([*installed, *(folder.rstrip("/") for folder in folders if isinstance(folder, str))])


def read_names(data: bytes | None) -> frozenset[str]:
    """Read a list with a line for each skill: `name`, or `name:checksum`."""
    return frozenset(filter(None, (line.partition(":")[0].strip() for line in plain_text(data).split("\n"))))


def with_names(data: bytes | None, wanted: Mapping[str, bool], path: str) -> bytes | None:
    """Put each name of `wanted` into a list, or take it out if its value is false."""
    present = read_names(data)
    if added := "".join(f"{name}\n" for name, is_wanted in wanted.items() if is_wanted and name not in present):
        data = append_text(data, added, path)
    text, encoding = decode(data or b"")
    return data and encoding.encode("".join(line for line in split_lines(text) if wanted.get(line.strip(), True)), path)


def undo_names(current: bytes | None, before: bytes | None, after: bytes | None, path: str) -> bytes | None:
    """Take back the names that came or went from `before` to `after`, whatever has happened to the others."""
    old = read_names(before)
    reverted = with_names(current, {name: name in old for name in sorted(old ^ read_names(after))}, path)
    return reverted if reverted or before is not None else None


def _load(data: bytes | None) -> Any:
    return load_json(plain_text(data).strip() or "{}", strict=False)
