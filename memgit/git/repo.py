"""Finding a repository and running git in it."""

import os
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from memgit.errors import GitError, NotFoundError
from memgit.remedies import Command, Remedy

# Inherited from a hook, these would point our commands at somebody else's repository or index.
_NOT_INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "CONFIG"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "GRAFT_FILE", "SHALLOW_FILE"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
        *("DIFF_OPTS", "EXTERNAL_DIFF"),
    )
)
_OVERRIDES = ("core.safecrlf=false", "core.fsmonitor=false", "i18n.commitEncoding=UTF-8")
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def run_git(
    folder: Path,
    env: Mapping[str, str],
    args: Sequence[str],
    *,
    stdin: bytes = b"",
    extra_env: Mapping[str, str] | None = None,
    lock_fd: int | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Run git. With `lock_fd` it outlives a kill of ours and holds our lock, so it strands none of its own."""
    clean = {key: value for key, value in env.items() if key not in _NOT_INHERITED}
    try:
        return subprocess.run(
            ["git", *(part for override in _OVERRIDES for part in ("-c", override)), *args],
            cwd=folder,
            env={**clean, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", **(extra_env or {})},
            input=stdin,
            capture_output=True,
            check=False,
            start_new_session=lock_fd is not None,
            pass_fds=() if lock_fd is None else (lock_fd,),
        )
    except FileNotFoundError:
        raise GitError("no-git", "git is not installed", "install git 2.34 or newer") from None


def git_failure(command: str, stderr: bytes) -> GitError:
    detail = stderr.decode("utf-8", "replace").strip()
    return GitError("git-failed", f"git {command} failed: {detail}", "fix what git reports, then try again")


@dataclass(frozen=True)
class Repo:
    """A work tree. `prefix` leads from its top to the store, and is empty or ends in a slash."""

    top: Path
    git_dir: Path
    common_dir: Path
    prefix: str
    is_shallow: bool
    object_format: str
    env: Mapping[str, str] = field(repr=False, compare=False)

    @property
    def root(self) -> Path:
        return self.top / self.prefix

    @property
    def private_dir(self) -> Path:
        """Where locks, the journal and caches live."""
        return self.git_dir / "memgit"

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: Collection[int] = (0,),
        extra_env: Mapping[str, str] | None = None,
        lock_fd: int | None = None,
    ) -> bytes:
        done = run_git(self.top, self.env, args, stdin=stdin, extra_env=extra_env, lock_fd=lock_fd)
        if done.returncode not in ok:
            raise git_failure(args[0], done.stderr)
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).removesuffix("\n")

    @cached_property
    def config(self) -> Mapping[str, str]:
        pairs = (item.partition("\n") for item in self.text("config", "--list", "-z").split("\0") if item)
        return {key: value if has_value else "true" for key, has_value, value in pairs}

    def is_enabled(self, key: str) -> bool:
        return self.config.get(key, "").lower() not in ("", "false", "no", "off", "0")

    def commit_id(self, revision: str) -> str | None:
        """Resolve a revision, or return None. `HEAD` is None on an unborn branch."""
        if "\0" in revision:
            return None
        spec = f"{revision}^{{commit}}"
        found = self.text("rev-parse", "--verify", "-q", "--end-of-options", spec, ok=(0, 1, 128))
        # A range or a negation prints something too.
        return found if found.isalnum() else None

    def require_commit(self, revision: str) -> str:
        if commit := self.commit_id(revision):
            return commit
        raise NotFoundError("no-revision", f"{revision!r} is not a commit", self.deepen_hint or "see `git log`")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return run_git(self.top, self.env, ["merge-base", "--is-ancestor", older, newer]).returncode == 0

    @property
    def deepen_hint(self) -> str:
        if not self.is_shallow:
            return ""
        return Remedy("this clone is shallow; run ", Command("git", "fetch", "--unshallow"), " for the rest")

    @cached_property
    def shallow_commits(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks. Git shows them as if they began the history."""
        file = self.common_dir / "shallow"
        return frozenset(file.read_text("ascii").split() if self.is_shallow else ())

    def unfinished_operation(self) -> str | None:
        return next((name for mark, name in _UNFINISHED.items() if (self.git_dir / mark).exists()), None)

    def literal(self, paths: Iterable[str]) -> list[str]:
        return [f":(literal){self.prefix}{path}" for path in paths]

    def glob_pathspec(self, glob: str, magic: str = "glob") -> str:
        escaped = "".join(f"\\{char}" if char in "*?[\\" else char for char in self.prefix)
        return f":({magic}){escaped}{glob}"

    def globbed(self, globs: Iterable[str]) -> list[str]:
        """Return pathspecs that cover a layout's globs. Only a name in the root needs git's slower matching."""
        tops = ((glob, "." if glob[0] == "*" else glob.partition("/")[0]) for glob in globs)
        specs = (
            self.literal([top])[0] if "/" in glob else self.glob_pathspec(glob, "glob,icase") for glob, top in tops
        )
        return list(dict.fromkeys(specs))

    def in_store(self, git_path: str) -> str | None:
        return git_path[len(self.prefix) :] if git_path.startswith(self.prefix) else None

    def list_tracked(self) -> list[str]:
        """Return the store's files that are in the index."""
        names = self.text("ls-files", "-z", "--", *self.literal(["."])).split("\0")
        return [path for name in names if (path := self.in_store(name))]

    def read_blobs_at(self, ids: Mapping[str, str]) -> dict[str, bytes | None]:
        """Read the blob that each path is mapped to."""
        return dict(zip(ids, self.read_blobs([*ids.values()]), strict=True))

    def read_blobs(self, names: Sequence[str]) -> list[bytes | None]:
        """Read objects by id in one process. A missing one is None."""
        if not names:
            return []
        output = self.run("cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n"))
        blobs: list[bytes | None] = []
        at = 0
        for _ in names:
            end = output.index(b"\n", at)
            size = output[at:end].rpartition(b" ")[2]
            blobs.append(output[end + 1 : end + 1 + int(size)] if size.isdigit() else None)
            at = end + 1 + (int(size) + 1 if size.isdigit() else 0)
        return blobs


def find_repo(root: Path, env: Mapping[str, str]) -> Repo | None:
    """Return the repository whose work tree holds `root`, or None if there is none."""
    queries = ["--show-toplevel", "--git-dir", "--git-common-dir", "--is-shallow-repository"]
    args = ["rev-parse", "--path-format=absolute", *queries, "--show-object-format", "--show-prefix"]
    done = run_git(root, env, args)
    if done.returncode:
        if b"not a git repository (or any" in done.stderr:
            return None
        raise git_failure("rev-parse", done.stderr)
    top, git_dir, common, shallow, object_format, prefix = os.fsdecode(done.stdout)[:-1].split("\n", 5)
    return Repo(Path(top), Path(git_dir), Path(common), prefix, shallow == "true", object_format, env)


def create_repo(root: Path, env: Mapping[str, str]) -> None:
    done = run_git(root, env, ["init", "--quiet"])
    if done.returncode:
        raise git_failure("init", done.stderr)
