"""Registering memgit as a merge driver, in the clone's own config and `.git/info/attributes`."""

from collections.abc import Sequence

from memgit.git.marked_blocks import MarkedBlock
from memgit.git.repo import Repo, escape_glob

_SECTION = "merge.memgit"
_ATTRIBUTE = "merge=memgit"


def register_driver(repo: Repo, globs: Sequence[str], command: str) -> bool:
    """Have git run `command` to merge `globs` of this store. Return whether anything changed."""
    is_new_command = repo.config.get(f"{_SECTION}.driver") != command
    if is_new_command:
        repo.run("config", "--local", f"{_SECTION}.name", "memgit's merge by entry")
        repo.run("config", "--local", f"{_SECTION}.driver", command)
    folder = "/" + escape_glob(repo.prefix)
    lines = [f"{_quote(folder + glob)} {_ATTRIBUTE}" for glob in globs]
    has_new_attributes = _attributes_block(repo).write(lines)
    return has_new_attributes or is_new_command


def unregister_driver(repo: Repo) -> bool:
    """Take this store's attributes out, and the driver too unless another store uses it.

    Return whether the store had any.
    """
    block = _attributes_block(repo)
    was_registered = block.write([])
    is_still_used = block.file.exists() and _ATTRIBUTE.encode() in block.file.read_bytes()
    if not is_still_used:
        repo.run("config", "--local", "--remove-section", _SECTION, ok=(0, 128))
    return was_registered


def _attributes_block(repo: Repo) -> MarkedBlock:
    """Our block goes first, since the last line that matches wins and the user's own should."""
    return MarkedBlock(
        repo.common_dir / "info" / "attributes",
        opening=f"# memgit: merge by entry in /{repo.prefix}",
        closing=f"# memgit: end of /{repo.prefix}",
        starts_at="top",
    )


def _quote(pattern: str) -> str:
    """Quote as in C, which is how a pattern in an attributes file can hold a space."""
    escaped = pattern.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
