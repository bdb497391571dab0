"""The three-way merge of one file, by entry and by log section."""
