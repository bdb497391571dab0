"""What a release promised, which every later one must keep. Add to these tests, and never weaken one."""
