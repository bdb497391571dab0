"""Cleanup by staged agents. The agent judges; this code discovers, stages, invokes and verifies."""
