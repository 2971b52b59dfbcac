"""The commands as Python functions, which `interp` exports. They give data, and print nothing."""
