"""The `memgit` command."""


def main() -> None:
    from memgit.cli.app import run

    run()
