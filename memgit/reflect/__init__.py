"""Cleanup of HappyHerd's memory by agents. The agent says what the evidence means, and memgit checks it by rule.

    launch         freezes the roster and the sources, and checks all that it can before an agent is paid for
    fleet          takes the commanders through the steps below, while `watch` sees that the home stays as it was
    worker         gives one agent copies of a commander's memory, and verifies its reply and its files
    publication    turns a verified attempt into one commit
    audit          has a separate agent review a whole fleet, and name the commanders to correct

Only memory is ever written: never a charter, a rule or a source of an import. `schemas` has the protocol.
"""
