"""A proof by simulation, for a pass that kept the function's stores and calls in their order."""
