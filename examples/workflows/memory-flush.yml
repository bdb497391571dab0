# Copy this to .github/workflows/, and replace OWNER and COMMIT with where you keep memgit.
name: Memory flush

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:
    inputs:
      topic:
        description: Promote only what concerns this topic
        type: string
      force:
        description: Flush even if no log has changed
        type: boolean

permissions:
  contents: write # to push the flush
  pull-requests: read # to see which of the listed pull requests are closed

concurrency:
  group: memory-flush
  cancel-in-progress: false

jobs:
  flush:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - id: memgit
        uses: OWNER/memgit@COMMIT
        with:
          topic: ${{ inputs.topic }}
          force: ${{ inputs.force }}

      - name: Check what was pushed
        if: steps.memgit.outputs.idle == 'false'
        run: memgit check --format github
