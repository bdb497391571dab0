"""Other programs: judges, and the one runner that starts them. None is trusted, so jobs check every answer."""
