#!/bin/sh
# Builds an invented agent's repository with plain git, then finds, traces and undoes a wrong memory.
# Given the name of a new folder, it builds the repository there and leaves it.
set -eu

if [ $# -gt 0 ]; then
    store=$1
    mkdir "$store"
else
    store=$(mktemp -d)
    trap 'rm -rf "$store"' EXIT
fi
cd "$store"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset MEMGIT_ROOT MEMGIT_JUDGE AEON_REPO_ROOT

# Commits everything on the given day, as the agent does after a run.
end_run() {
    git add --all
    GIT_AUTHOR_DATE="$1T09:00:00Z" GIT_COMMITTER_DATE="$1T09:00:00Z" \
        git -c user.name=agent -c user.email=agent@example.invalid commit --quiet --message "daily run"
}

# Prints a command as it would be typed, then runs it.
show() {
    echo "\$ memgit $*"
    memgit --today 2026-01-20 "$@" 2>&1
}

git init --quiet --initial-branch main
mkdir -p memory/logs

printf '# Memory\n\n- Staging uses port 8443\n' >memory/MEMORY.md
end_run 2026-01-05

printf '### proxy\n- Staging uses port 9443 behind the new proxy\n' >memory/logs/2026-01-09.md
printf '# Memory\n\n- Staging uses port 9443\n- Backups run at 02:00\n' >memory/MEMORY.md
end_run 2026-01-09

# Staging moves back, and only the log hears of it.
printf '### rollback\n- Moved staging from port 9443 to port 8443\n' >memory/logs/2026-01-12.md
end_run 2026-01-12

show verify
echo
show blame 9443
echo
show undo 9443
show list
