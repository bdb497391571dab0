"""Which pull requests, of which repositories, an entry's words name."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from memgit.patterns import lazy_pattern

GITHUB = "github.com"

_OWNER_AND_NAME = r"\w[\w-]*/[\w.-]*\w"
_HOST = r"\w[\w-]*(?:\.[\w-]+)*"
# "git@HOST:acme/shop.git", "ssh://git@HOST:22/acme/shop" or "https://me:key@HOST/acme/shop/".
_REMOTE_URL = lazy_pattern(
    rf"(?:\w+://(?:[^/]*@)?(?P<host>{_HOST})(?::\d+)?/|(?:[^/@:]+@)?(?P<ssh_host>{_HOST}):/?)"
    rf"(?P<name>{_OWNER_AND_NAME})/?"
)
_LINK = lazy_pattern(
    rf"(?:https?://(?P<host>{_HOST})(?::\d+)?|(?<![\w./-])(?P<bare_host>\w[\w-]*(?:\.[\w-]+)+)(?=/\S{{3,200}}/pull/))"
    rf"/(?P<name>{_OWNER_AND_NAME})(?:/pull/(?P<number>\d{{1,9}})\b)?[^\s)>\]|]*"
)
# "#12" or "PR 12", with a repository right before it, as in "acme/shop#12", "shop#12" or "upstream PR #12".
_NUMBER = lazy_pattern(
    rf"(?<![\w/&.-])(?:(?P<before>{_OWNER_AND_NAME}|(?!PR[ #])\w[\w.-]*)(?P<gap>[`*]*:? |))?"
    r"(?:\bPR ?#?|#)(?P<number>\d{1,9})\b"
)
_ISSUE = lazy_pattern(r"\b(?:fix(?:es)?|closes|resolves|issue) #\d+", re.IGNORECASE)
# Where `a/b` is likely to be a repository: "in acme/shop", "(acme/shop)", or alone in a table's cell.
_MENTION = lazy_pattern(rf"(?:\b(?:in|on|at|to|against|repo:?|repository:?) |[(|] ?)`?({_OWNER_AND_NAME})(?![\w/-])")
_BRANCH_OR_FILE = lazy_pattern(
    r"(?:feat|feature|fix|bugfix|hotfix|chore|docs|improve|refactor|release|src|tests?)/.*|[\d/]+"
    r"|.*\.(?:md|py|sh|json|ya?ml|toml|txt)"
)


class Repository(NamedTuple):
    """In lower case. `name` is `owner/name`."""

    host: str
    name: str

    def __str__(self) -> str:
        return f"{self.host}/{self.name}"


class Pull(NamedTuple):
    """`repository` is None if there is no telling which is meant."""

    repository: Repository | None
    number: int


class Remotes(NamedTuple):
    """`home` is the repository that a number alone refers to."""

    home: Repository | None
    by_name: Mapping[str, Repository]

    def called(self, word: str) -> Repository | None:
        """Return the repository for `owner/name`, for a remote's name, or for the name of a remote's repository."""
        word = word.lower()
        known = [repository for repository in (self.home, *self.by_name.values()) if repository]
        for repository in known:
            if word in (repository.name, repository.name.partition("/")[2]):
                return repository
        if "/" in word:
            return Repository(self.home.host if self.home else GITHUB, word)
        return self.by_name.get(word)


def parse_remote_url(url: str) -> Repository | None:
    """Return None for a local path, or any other URL that is not `owner/name` on a host."""
    match = _REMOTE_URL.fullmatch(url.strip())
    if not match:
        return None
    return _repository(match["host"] or match["ssh_host"], match["name"])


def named_pulls(text: str, remotes: Remotes) -> set[Pull]:
    """Return every pull request that the text may mean.

    A number alone is of the home repository. If the text speaks of other repositories, it may be of any of them too.
    """
    pulls = set()
    repositories = {remotes.home}
    for link in _LINK.finditer(text):
        repository = _repository(link["host"] or link["bare_host"], link["name"])
        if link["number"]:
            pulls.add(Pull(repository, int(link["number"])))
        if link["number"] or repository.host in hosts_of(remotes):
            repositories.add(repository)
    linked_numbers = {pull.number for pull in pulls}

    prose = _ISSUE.sub(" ", _LINK.sub(" ", text))
    lone_numbers = set()
    for match in _NUMBER.finditer(prose):
        before = match["before"] or ""
        is_attached = before and not match["gap"]
        named = remotes.called(before) if is_attached or not _BRANCH_OR_FILE.fullmatch(before) else None
        if named or is_attached:
            pulls.add(Pull(named, int(match["number"])))
            repositories.add(named)
        else:
            lone_numbers.add(int(match["number"]))

    # In "[PR #7](URL)", the number is the link's label.
    lone_numbers -= linked_numbers
    repositories |= _mentioned_repositories(prose, remotes)
    for number in lone_numbers:
        pulls.update(Pull(repository, number) for repository in repositories)
    return pulls


def hosts_of(remotes: Remotes) -> set[str]:
    repositories = (remotes.home, *remotes.by_name.values())
    return {GITHUB, *(repository.host for repository in repositories if repository)}


def _mentioned_repositories(prose: str, remotes: Remotes) -> set[Repository | None]:
    names = [name for name in _MENTION.findall(prose) if not _BRANCH_OR_FILE.fullmatch(name)]
    mentioned = {remotes.called(name) for name in names}
    words = {word.rstrip(".") for word in re.findall(r"[\w./-]+", prose.lower())}
    for name, repository in remotes.by_name.items():
        if name in words or repository.name in words:
            mentioned.add(repository)
    return mentioned


def _repository(host: str, name: str) -> Repository:
    host = host.lower()
    return Repository(GITHUB if host.endswith(f".{GITHUB}") else host, name.lower().removesuffix(".git"))
