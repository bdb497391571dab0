"""What the hosts record of their conversations. All of it is private, and only ever read."""
