"""The rules that every write passes. They compare two snapshots, so only new or worse faults count."""
