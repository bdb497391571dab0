"""Everything that talks to git. Paths are relative to the store, which may be below the top."""
