"""Jobs decide and never write: each adds steps, questions and findings to a plan."""
