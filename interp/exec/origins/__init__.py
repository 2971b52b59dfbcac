"""Where poison and undef came from, found in a second run that gives each such value an origin."""
