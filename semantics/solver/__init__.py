"""Deciding questions about terms. `pipeline` is the way in."""
