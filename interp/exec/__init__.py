"""Whole programs: linking, one flat memory, libc, and running `main`."""
