"""Allocations, their bytes and their provenance. Nothing here knows a load model."""
