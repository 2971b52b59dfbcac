"""Running both sides on one input, and asking whether the target refines the source."""
