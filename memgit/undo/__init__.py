"""`undo`: inverting a past change against the store as it is now."""
