"""Loops: what an unroll bound leaves out, and proofs by induction."""
