name: memgit flush
description: Flush an agent's Markdown memory, and push the result even if other jobs are writing to it.

# The job needs Python 3.11 or newer as `python3`, a checked-out branch, and `contents: write`.
# An unpushed commit that changes other files than memory fails the step.

inputs:
  root:
    description: The store's folder, from the workspace.
    default: .
  judge:
    description: >-
      Who reads the logs, as for `memgit flush --judge`. Without one, only marked bullets are promoted.
      Install it in an earlier step, and give its key to this one in `env`.
    default: ""
  topic:
    description: Promote only what concerns this topic.
    default: ""
  since:
    description: Read logs from this day on, even if that is more than 14 days ago.
    default: ""
  force:
    description: Whether to flush even if no log has changed.
    default: "false"
  push:
    description: Whether to pull first and push the result. If not, the commits stay in the checkout.
    default: "true"
  keep:
    description: >-
      Who wins if another job changed the same entry during the flush and the evidence does not decide:
      remote, local or both. Without it the step fails and shows both versions.
    default: ""
  token:
    description: >-
      What `gh` uses to see which pull requests are closed. It needs `pull-requests: read`.
      A GH_TOKEN or GITHUB_TOKEN in the step's `env` comes first. No judge gets it.
    default: ${{ github.token }}
  install:
    description: Whether to install memgit from this action. Say false if it is on PATH already.
    default: "true"

outputs:
  idle:
    description: true if no log had changed, so the flush was skipped.
    value: ${{ steps.flush.outputs.idle }}
  changes:
    description: How many commits the flush made.
    value: ${{ steps.flush.outputs.changes }}
  promoted:
    description: How many entries it promoted.
    value: ${{ steps.flush.outputs.promoted }}
  questions:
    description: How many questions it left open.
    value: ${{ steps.flush.outputs.questions }}
  pushed:
    description: true if anything was pushed.
    value: ${{ steps.flush.outputs.pushed }}
  commit:
    description: The commit that the branch ends at.
    value: ${{ steps.flush.outputs.commit }}

runs:
  using: composite
  steps:
    - name: Install memgit
      shell: bash
      env:
        INPUT_INSTALL: ${{ inputs.install }}
      run: |
        [ "$INPUT_INSTALL" != false ] || exit 0
        python3 -m venv "$RUNNER_TEMP/memgit"
        "$RUNNER_TEMP/memgit/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        # Only the command goes on PATH, so later steps keep their own Python.
        mkdir -p "$RUNNER_TEMP/memgit/path"
        ln -sf ../bin/memgit "$RUNNER_TEMP/memgit/path/memgit"
        echo "$RUNNER_TEMP/memgit/path" >> "$GITHUB_PATH"

    - name: Fetch the whole history
      shell: bash
      env:
        INPUT_ROOT: ${{ inputs.root }}
      run: |
        if [ "$(git -C "$INPUT_ROOT" rev-parse --is-shallow-repository)" = true ]; then
          git -C "$INPUT_ROOT" fetch --quiet --no-tags --unshallow
        fi

    - name: Flush and push
      id: flush
      shell: bash
      env:
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_JUDGE: ${{ inputs.judge }}
        INPUT_TOPIC: ${{ inputs.topic }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_FORCE: ${{ inputs.force }}
        INPUT_PUSH: ${{ inputs.push }}
        INPUT_KEEP: ${{ inputs.keep }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: python3 "$GITHUB_ACTION_PATH/hooks/action/flush.py"
