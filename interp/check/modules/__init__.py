"""What a pair owes beyond its two bodies: globals, linkage, start-up, and internal functions."""
