"""The files in which a host names skills. None of them is trusted to be valid."""

import re
from collections.abc import Mapping
from typing import Any

from memgit.formats.structured import BadYamlError, load_json, load_yaml
from memgit.formats.text import append_text, decode, plain_text, split_lines
from memgit.skills.settings import listed_values

# In the skills folder.
SUPPRESSED = ".curator_suppressed"
BUNDLED = ".bundled_manifest"
HUB_LOCK = ".hub/lock.json"
# In the host's home.
CRON_JOBS = "cron/jobs.json"
AEON_SCHEDULE = "aeon.yml"


def is_folder_name(name: str) -> bool:
    """Whether a skill's name is safe to use for its folder in the archive."""
    return re.fullmatch(r"\w[\w .+-]{0,63}", name) is not None


def without_clash_suffix(folder: str) -> str:
    """Drop the time that tells a second archived copy from the first."""
    return re.sub(r"-\d{14}$", "", folder)


def read_cron_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the skills that any job names, paused ones too. None if the file cannot be understood."""
    jobs = _load_json(data)
    if isinstance(jobs, dict):
        jobs = jobs.get("jobs", [])
    # The jobs are a list, or a table by id.
    if isinstance(jobs, dict):
        jobs = list(jobs.values())
    if not isinstance(jobs, list):
        return None
    names = []
    for job in jobs:
        if isinstance(job, dict):
            names += listed_values(job.get("skill")) + listed_values(job.get("skills"))
    return frozenset(name.strip().strip("/") for name in names if isinstance(name, str))


def read_scheduled_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the skills that Aeon's schedule has not turned off. None if the file cannot be understood."""
    try:
        config = load_yaml(plain_text(data))
    except BadYamlError:
        return None
    if not isinstance(config, dict):
        config = {}
    names = []
    jobs = config.get("skills")
    if isinstance(jobs, dict):
        for name, job in jobs.items():
            is_off = isinstance(job, dict) and job.get("enabled") is False
            if not is_off:
                names.append(str(name))
    # Chains and reactive triggers run skills whose own schedule is off, so every word in them counts as a name.
    triggers = str([config.get("chains"), config.get("reactive")])
    names += re.findall(r"[\w-]+", triggers)
    return frozenset(names)


def read_hub_skills(data: bytes | None) -> frozenset[str] | None:
    """Return the names and folders of what the hub installed. None if the file cannot be understood."""
    lock = _load_json(data)
    if not isinstance(lock, dict):
        return None
    installed = lock.get("installed") or {}
    if not isinstance(installed, dict):
        return None
    names = list(installed)
    for details in installed.values():
        folder = details.get("install_path") if isinstance(details, dict) else None
        if isinstance(folder, str):
            names.append(folder.rstrip("/"))
    return frozenset(names)


def read_names(data: bytes | None) -> frozenset[str]:
    """Read a list with a line for each skill: `name`, or `name:checksum`."""
    names = [line.partition(":")[0].strip() for line in plain_text(data).split("\n")]
    return frozenset(name for name in names if name)


def with_names(data: bytes | None, wanted: Mapping[str, bool], path: str) -> bytes | None:
    """Put each name of `wanted` into a list, or take it out if its value is false. None stands for no file."""
    present = read_names(data)
    added = [name for name, is_wanted in wanted.items() if is_wanted and name not in present]
    if added:
        data = append_text(data, "\n".join(added) + "\n", path)
    if not data:
        return data
    text, encoding = decode(data)
    kept = [line for line in split_lines(text) if wanted.get(line.strip(), True)]
    return encoding.encode("".join(kept), path)


def undo_names(current: bytes | None, before: bytes | None, after: bytes | None, path: str) -> bytes | None:
    """Take back the names that came or went from `before` to `after`, whatever has happened to the others."""
    old_names = read_names(before)
    changed = sorted(old_names ^ read_names(after))
    reverted = with_names(current, {name: name in old_names for name in changed}, path)
    # A file that the change created goes again, once it is empty.
    if before is None and not reverted:
        return None
    return reverted


def _load_json(data: bytes | None) -> Any:
    return load_json(plain_text(data).strip() or "{}", strict=False)
