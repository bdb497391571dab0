"""The one way that a store changes: capture, plan, judge, gate and transaction."""
