"""The only code that changes a store. A run lands whole or not at all, also across a kill."""
