"""Expected failures. Anything else that escapes is a bug."""

import errno


class MemgitError(Exception):
    """A failure with a stable `code`, a `message` for people, and `hints` on what to try."""

    def __init__(self, code: str, message: str, *hints: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hints = tuple(hint for hint in hints if hint)


class UsageError(MemgitError):
    """An argument that could never be right, whatever the store holds."""


class NotFoundError(MemgitError):
    """An entry, source or revision that the store does not have."""


class RefusedError(MemgitError):
    """A write that would do harm. Nothing was changed."""


class GitError(MemgitError):
    """Git is missing, or one of its commands failed."""


class JudgeError(MemgitError):
    """A judge failed, or gave a reply that cannot be used. Nothing was changed."""


def unsupported_system() -> MemgitError:
    hint = "on Windows, install and run it in WSL: https://learn.microsoft.com/windows/wsl/install"
    return RefusedError("unsupported-system", "memgit needs the file locks of Linux or macOS", hint)


def io_failure(error: OSError, place: str) -> MemgitError:
    """Explain a full disk or a missing permission. `place` stands in if the error names no file."""
    message = f"{error.filename or place}: {error.strerror or error}"
    if error.errno == errno.EROFS:
        # Codex's sandbox keeps .git read-only, even in a project that the agent may write.
        hint = "if this is an agent's sandbox, use memgit's MCP tools, or ask the user to allow the command outside it"
    else:
        hint = "check the permissions and free space there, then try again"
    return MemgitError("io", message, hint)
