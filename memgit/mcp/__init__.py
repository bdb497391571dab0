"""The Model Context Protocol server. Only `server` needs the optional SDK."""
