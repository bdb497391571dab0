"""Registering memgit as a merge driver, in the clone's own config and `.git/info/attributes`."""

import re
from collections.abc import Sequence

from memgit.git.repo import Repo

_SECTION = "merge.memgit"
_ATTRIBUTE = "merge=memgit"


def register_driver(repo: Repo, globs: Sequence[str], command: str) -> bool:
    """Have git run `command` to merge `globs` of this store. Return whether anything changed."""
    is_new = repo.config.get(f"{_SECTION}.driver") != command
    if is_new:
        repo.run("config", "--local", f"{_SECTION}.name", "memgit's merge by entry")
        repo.run("config", "--local", f"{_SECTION}.driver", command)
    folder = re.sub(r"([*?\[\\])", r"\\\1", repo.prefix)
    patterns = (re.sub(r'(["\\])', r"\\\1", f"/{folder}{glob}") for glob in globs)
    return _set_block(repo, "".join(f'"{pattern}" {_ATTRIBUTE}\n' for pattern in patterns)) or is_new


def unregister_driver(repo: Repo) -> bool:
    """Take this store's attributes out, and the driver too unless another store uses it."""
    changed = _set_block(repo, "")
    file = repo.common_dir / "info" / "attributes"
    if not (file.exists() and _ATTRIBUTE.encode() in file.read_bytes()):
        repo.run("config", "--local", "--remove-section", _SECTION, ok=(0, 128))
    return changed


def _set_block(repo: Repo, lines: str) -> bool:
    """Our block goes first, since the last line that matches wins and the user's own should."""
    opening, closing = f"# memgit: merge by entry in /{repo.prefix}\n", f"# memgit: end of /{repo.prefix}\n"
    file = repo.common_dir / "info" / "attributes"
    old = file.read_bytes().decode("utf-8", "surrogateescape") if file.exists() else ""
    block = opening + lines + closing if lines else ""
    new = block + re.sub(f"(?s){re.escape(opening)}.*?{re.escape(closing)}", "", old)
    if new == old or (block and block in old):
        return False
    if new:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(new.encode("utf-8", "surrogateescape"))
    else:
        file.unlink()
    return True
