"""The left panel: the steps of a job, from top to bottom."""
