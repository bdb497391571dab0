#!/bin/sh
# Builds a small invented store in a scratch folder and runs memgit on it.
set -eu

store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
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
    memgit --today "$day" "$@" 2>&1
}

mkdir memory
cat >memory/MEMORY.md <<'END'
# Memory

## Lessons Learned
- The mail relay drops attachments over 10 MB
END
memgit --today 2026-01-04 init >/dev/null

show 2026-01-05 note deploy "Lesson: Staging uses port 8443"
show 2026-01-05 flush
show 2026-01-05 source logs/2026-01-05#deploy
show 2026-01-05 log -n 3
