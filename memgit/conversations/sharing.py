"""Where the text of conversations may go, beyond the user's own terminal and agent. By default, nowhere.

Only `git config` can say, since a cloned repository must not decide what is published.
"""

from enum import StrEnum

from memgit.errors import MemgitError
from memgit.git.repo import Repo

SETTING = "memgit.shareConversations"


class Outlet(StrEnum):
    JUDGES = "judges"
    REPORT = "report"
    ANNOTATIONS = "annotations"
    REMOTE = "remote"


def is_shared(repo: Repo | None, outlet: Outlet) -> bool:
    """Whether the setting names `outlet`. Raises if it has a word that names none."""
    names = repo.config.get(SETTING.lower(), "").replace(",", " ").split() if repo else []
    for name in names:
        if name.lower() not in list(Outlet):
            raise MemgitError(
                "bad-config",
                f"git config {SETTING} has {name!r}, which is not a place that conversations can be shared with",
                f"list any of {', '.join(Outlet)}, as in `git config {SETTING} judges,report`",
                f"or share nothing: `git config --unset {SETTING}`",
            )
    return outlet in map(str.lower, names)
