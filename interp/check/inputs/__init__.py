"""What a pair is checked on: arguments, globals and the caller's memory, all as terms."""
