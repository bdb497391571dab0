"""The rules that every change passes. They compare two snapshots, so only what is new or worse counts."""
