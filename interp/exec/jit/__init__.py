"""Where the API finds the default warmth."""
