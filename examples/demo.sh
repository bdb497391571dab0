#!/bin/sh
# Builds a small invented store in a scratch folder and runs memgit on it.
# Given the name of a new folder, it builds the store there and leaves it.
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

# Prints a command as it would be typed, then runs it on the given day.
show() {
    day=$1
    shift
    printf '\n$ memgit'
    for word; do
        case $word in
        *" "*) printf ' "%s"' "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    printf '\n'
    quietly "$day" "$@" 2>&1
}

quietly() {
    day=$1
    shift
    memgit --today "$day" "$@"
}

mkdir memory
cat >memory/MEMORY.md <<'END'
# Memory

## Lessons Learned
- The mail relay drops attachments over 10 MB
END
quietly 2026-01-04 init >/dev/null

show 2026-01-05 note deploy "Lesson: Staging uses port 8443"
show 2026-01-05 flush
show 2026-01-05 source logs/2026-01-05#deploy

printf '\n# Days later the agent misremembers, and cites a log that says no such thing.\n'
quietly 2026-01-09 note release "Shipped 2.1 to staging" >/dev/null
show 2026-01-09 add "Staging uses port 9443" --source logs/2026-01-09#release
show 2026-01-09 resolve

printf '\n# Then staging really moves, and only the log hears of it.\n'
quietly 2026-01-10 note migration "Moved staging from port 8443 to port 7443" >/dev/null
show 2026-01-10 verify

printf '\n# The agent also drops a lesson. That is taken back after other work, which stays.\n'
quietly 2026-01-10 forget "mail relay" >/dev/null
quietly 2026-01-12 add "Backups run at 02:00" --section "Lessons Learned" >/dev/null
show 2026-01-20 undo "mail relay"
show 2026-01-20 log "mail relay"
