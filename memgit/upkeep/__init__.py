"""The scheduled jobs, `flush` and `gc`, and the steps that they share."""
