"""A scripted agent for `memgit reflect`, and the home that it works on."""
