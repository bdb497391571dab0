"""Judges answer the questions that code cannot. None is trusted: jobs check every answer."""
