"""Conversation memories: notes in series, their index, and the conversations that wait for a note."""
