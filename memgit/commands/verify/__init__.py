"""`verify`: which entries are no longer true, and the evidence for that."""
