"""`diff`: what differs between two versions of a store."""
