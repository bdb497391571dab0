"""Turning a refusal into a finding, so that one entry or file does not stop a whole run."""

from memgit.errors import MemgitError


def cause_of(error: MemgitError) -> str:
    """Return the message without its promise that nothing changed, since the run goes on."""
    return error.message.removesuffix("; nothing changed")


def fix_for(error: MemgitError) -> str | None:
    return next(iter(error.hints), None)
