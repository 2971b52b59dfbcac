"""What may be speculated: a quick table for the rewrites, and the same question put to `check`."""
