"""Checking an `opt` pipeline pass by pass."""
