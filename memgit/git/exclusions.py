"""memgit's block in `.git/info/exclude`, which keeps a host's keys away from `git add -A`."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from memgit.git.repo import Repo
from memgit.patterns import lazy_pattern

# What Hermes and HappyHerd keep beside their memory.
_HOST_FILES = (
    *(".env", ".env.*", "auth.json", "auth/", "*oauth*.json", "mcp-tokens/", "pairing/", "webhook_subscriptions.json"),
    *("cache/", "config.yaml", "state.db*", "sessions/", "logs/", "backups/", "state-snapshots/", "checkpoints/"),
    *("profiles/", "hermes-agent/", "*.key", "*.pem"),
)
_USUAL_FILES = lazy_pattern(r"\.git[a-z]+|[A-Z]+(?:\.md)?")


def ensure_exclusions(
    repo: Repo, globs: Sequence[str], denied: Sequence[str], is_memory: Callable[[str], object]
) -> None:
    """Ignore all in the store but `globs`, and `denied` names in those. Other lines of the file stay.

    Where the user tracks other work in the same folder, only the names that hosts keep keys under are ignored.
    """
    base = "/" + re.sub(r"([*?\[\\ ])", r"\\\1", repo.prefix)
    folders = sorted({"/".join(glob.split("/")[:n]) for glob in globs for n in range(1, glob.count("/") + 1)})
    within = [f"{base}{folder}/**/{_any_case(name)}" for folder in folders if "/" not in folder for name in denied]
    allowed = [
        f"{folder}/{_any_case(name)}".lstrip("/") for folder, _, name in (glob.rpartition("/") for glob in globs)
    ]
    only_memory = [f"{base}**", *(f"!{base}{folder}/" for folder in folders), *(f"!{base}{glob}" for glob in allowed)]
    opening, closing = f"# memgit: keeps the keys in {base} out of git\n", f"# memgit: end of {base}\n"
    strict, lenient = (
        opening + "".join(f"{rule}\n" for rule in (*rules, *within)) + closing
        for rules in (only_memory, [base + name for name in _HOST_FILES])
    )
    file = repo.common_dir / "info" / "exclude"
    text = file.read_text("utf-8", "surrogateescape") if file.exists() else ""
    if strict in text or lenient in text:
        return
    is_shared = any(not is_memory(path) and not _USUAL_FILES.fullmatch(path) for path in repo.list_tracked())
    text = re.sub(f"(?s){re.escape(opening)}.*?{re.escape(closing)}", "", text)
    text += ("\n" if text[-1:] not in ("", "\n") else "") + (lenient if is_shared else strict)
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, "utf-8", "surrogateescape")


def is_host_file(path: str) -> bool:
    top, slash, _ = path.partition("/")
    return any(fnmatchcase(top + slash, name) for name in _HOST_FILES)


def _any_case(name: str) -> str:
    return re.sub(r"[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", name)


def list_addable(repo: Repo) -> list[str]:
    """Return the files of the store that are tracked, or that `git add -A` would take."""
    output = repo.text("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *repo.literal(["."]))
    return [path for name in output.split("\0") if (path := repo.in_store(name))]
