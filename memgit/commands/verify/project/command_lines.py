"""Reading the script or target out of a command line, such as `pnpm --filter web run build`."""

from collections.abc import Iterator

from memgit.commands.verify.project.mentions import Mention, Piece, Sort
from memgit.patterns import lazy_pattern

_SCRIPT = r"(?P<name>\w(?:[\w:./-]*\w)?)(?![\w:./-]*[\w*<{$=\[])"
_TAKES_VALUE = r"(?:-[CFfw]|--(?:filter|prefix|cwd|dir|workspace|package|directory|group|extra|python|with))"
_OPTIONS = rf"(?: +(?:{_TAKES_VALUE} +\S+|-\S+|\w+=(?:\"[^\"]*\"|'[^']*'|\S*)))*+"
# What a package manager does by itself, whatever scripts there are.
_BUILT_IN = (
    r"(?:add|audit|bin|cache|ci|config|create|dedupe|deploy|dlx|exec|i|info|init|install|link|list|outdated|pack|patch"
    r"|prune|publish|rebuild|remove|run|setup|up|update|upgrade|version|why|workspaces?)(?![\w:-])"
)
_COMMAND_START = r"(?m)(?:^|[;&|(] *|\$ )[ \t]*(?:\w+=\S* +)*"
_RUN = rf"{_OPTIONS} +run(?:-script)?{_OPTIONS} +"
_RUN_ANYWHERE = (
    (Sort.PACKAGE_SCRIPT, lazy_pattern(rf"\bp?npm{_RUN}{_SCRIPT}")),
    (Sort.PACKAGE_COMMAND, lazy_pattern(rf"\b(?:yarn|bun){_RUN}{_SCRIPT}")),
    (Sort.PYTHON_SCRIPT, lazy_pattern(rf"\b(?:uv|poetry|pdm|hatch|rye){_RUN}(?:poe +|task +)?{_SCRIPT}")),
)
# In prose these are English: "make tests pass", "just check".
_RUN_IN_CODE = (
    (Sort.PACKAGE_COMMAND, lazy_pattern(rf"{_COMMAND_START}(?:pnpm|yarn){_OPTIONS} +(?!{_BUILT_IN}){_SCRIPT}")),
    (Sort.PACKAGE_COMMAND, lazy_pattern(rf"{_COMMAND_START}bun +(?!(?:test|build)\b(?!:)|{_BUILT_IN}){_SCRIPT}")),
    (Sort.PACKAGE_SCRIPT, lazy_pattern(rf"{_COMMAND_START}npm +(?=(?:test|start)\b){_SCRIPT}")),
    (Sort.PYTHON_SCRIPT, lazy_pattern(rf"{_COMMAND_START}poe +{_SCRIPT}")),
    (Sort.JUST_RECIPE, lazy_pattern(rf"{_COMMAND_START}just{_OPTIONS} +{_SCRIPT}")),
    # A program that the project installs, as in `acme-sync --all`.
    (Sort.PYTHON_SCRIPT, lazy_pattern(rf"{_COMMAND_START}(?=[a-z]\w*-[\w-]+ +-){_SCRIPT}")),
)
# Most text has no command, and this spares it the other patterns.
_RUNNER = lazy_pattern(r"npm |yarn |bun |poe |just |make | run |-\w+ +-")
_MAKE = lazy_pattern(rf"{_COMMAND_START}make(?= )")
_MAKE_IN_PROSE = lazy_pattern(rf"\b(?:[Rr]un|[Rr]unning|with|via|[Uu]se) make {_SCRIPT}")
_NEXT_TARGET = lazy_pattern(rf"{_OPTIONS} +{_SCRIPT}")


def find_commands(piece: Piece) -> Iterator[Mention]:
    if not _RUNNER.search(piece.text):
        return
    patterns = [*_RUN_ANYWHERE, *(_RUN_IN_CODE if piece.is_code else [(Sort.MAKE_TARGET, _MAKE_IN_PROSE)])]
    for sort, pattern in patterns:
        for found in pattern.finditer(piece.text):
            yield Mention(sort, found["name"], *found.span("name"))
    for make in _MAKE.finditer(piece.text) if piece.is_code else ():
        position = make.end()
        while target := _NEXT_TARGET.match(piece.text, position):
            yield Mention(Sort.MAKE_TARGET, target["name"], *target.span("name"))
            position = target.end()
