"""The everyday commands, which work on every store and which the other features build on.

A command has a module or a folder of its name. The other modules are what they share, or are parts of one:

    naming, lives       what an ENTRY argument means: an entry of today, or one that is gone or reworded
    tracing, sourced    the history behind a snapshot; the entries that came from one source
    pieces              `edit --piece`
    copies, rewordings  what still makes a claim after `forget --retract`
    memories/           keeping a note and its line in the index together
    topics, labels      starting a topic file; the short line that stays when an entry moves there
    setup, adoption     `init`, `commit` and `allow`; whether memgit may run `init` unasked
    coverage            which files the layout finds, and saying so if there are none
    offers, offer_maker a command to paste, with a sentence on what it does
"""
