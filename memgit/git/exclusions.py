"""memgit's block in `.git/info/exclude`, which keeps a host's keys away from `git add -A`."""

import re
from collections.abc import Sequence

from memgit.git.repo import Repo


def ensure_exclusions(repo: Repo, globs: Sequence[str], denied: Sequence[str]) -> None:
    """Ignore all in the store but `globs`, and `denied` names anywhere in it. Other lines stay."""
    base = "/" + re.sub(r"([*?\[\\ ])", r"\\\1", repo.prefix)
    folders = {"/".join(glob.split("/")[:n]) for glob in globs for n in range(1, glob.count("/") + 1)}
    rules = [
        f"{base}**",
        *(f"!{base}{folder}/" for folder in sorted(folders)),
        *(f"!{base}{glob}" for glob in dict.fromkeys([*globs, *(g[:-2] + "MD" for g in globs if g[-3:] == ".md")])),
        *(f"{base}**/{name}" for name in denied),
    ]
    opening, closing = f"# memgit: only memory is tracked in {base}\n", f"# memgit: end of {base}\n"
    block = opening + "".join(f"{rule}\n" for rule in rules) + closing
    file = repo.common_dir / "info" / "exclude"
    text = file.read_text("utf-8", "surrogateescape") if file.exists() else ""
    if block in text:
        return
    text = re.sub(f"(?s){re.escape(opening)}.*?{re.escape(closing)}", "", text)
    file.parent.mkdir(exist_ok=True)
    file.write_text(text + ("\n" if text[-1:] not in ("", "\n") else "") + block, "utf-8", "surrogateescape")


def list_addable(repo: Repo) -> list[str]:
    """Return the files of the store that are tracked, or that `git add -A` would take."""
    output = repo.text("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *repo.literal(["."]))
    return [path for name in output.split("\0") if (path := repo.in_store(name))]
