"""What a file's path says that it is."""

from memgit.patterns import lazy_pattern

SOURCE_SUFFIXES = tuple(
    """
    .py .pyi .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .go .rs .java .kt .scala .cs .swift .dart .rb .php
    .c .h .cc .cpp .hpp .m .mm .ex .exs .lua .zig .sh .bash .zsh .ps1 .sql .proto .graphql .sol
    """.split()
)
DEPENDENCY_FOLDERS = frozenset("node_modules vendor third_party site-packages venv .venv".split())
DOC_FOLDERS = frozenset({"doc", "docs"})
_SAMPLE_FOLDER = lazy_pattern(
    r"(?i)(?:^|/)[_.]*(?:fixtures?|test[-_]?data|examples?|samples?|templates?|snapshots?|mocks?)_*/"
)
_PROSE = lazy_pattern(
    r"(?i)\.(?:md|mdx|mdc|markdown|rst|adoc|txt|log|jsonl|csv|patch|diff)$"
    r"|(?:^|/)(?:changelog|changes|history|news|readme)(?:\.html)?$"
)


def is_source(path: str) -> bool:
    return path.endswith(SOURCE_SUFFIXES)


def is_prose(path: str) -> bool:
    """Whether the file only tells of the code, and so may name what is long gone."""
    if _PROSE.search(path):
        return not path.endswith("CMakeLists.txt")
    return not is_source(path) and is_in_docs(path)


def is_in_docs(path: str) -> bool:
    return not DOC_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_borrowed(path: str) -> bool:
    """Whether the file stands for some other project's: a dependency, a fixture or an example."""
    return bool(_SAMPLE_FOLDER.search(path)) or not DEPENDENCY_FOLDERS.isdisjoint(path.split("/")[:-1])
