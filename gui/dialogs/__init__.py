"""Questions and small windows."""
