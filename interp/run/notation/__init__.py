"""The notation for arguments and memory, which docs/notation.md describes."""
