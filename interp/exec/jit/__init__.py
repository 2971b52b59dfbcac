"""The compiled tier: hot functions and loops as Python source, made from the same rules."""
