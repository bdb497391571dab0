"""A command that `review` or the report shows beside a change or a finding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Offer:
    """`command` runs in the store's root. `effect` is one sentence on all that it does.

    `removes` is true if an entry, or a part of one, goes.
    """

    command: str
    effect: str
    removes: bool
