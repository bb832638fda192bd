"""The Mutations tab."""
