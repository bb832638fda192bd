"""Training and benchmarks. Not shipped."""
