"""`gc`: the daily pass that keeps hot files small and current."""
