"""The window: state without widgets, thin views of it, and threads that call the pipeline."""
