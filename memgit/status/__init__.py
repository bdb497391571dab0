"""`status`. It stands above the features, since `waiting` asks each what it has left to do."""
