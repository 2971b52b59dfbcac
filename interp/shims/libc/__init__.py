"""The C library, a file to a header. None of it reaches the host."""
