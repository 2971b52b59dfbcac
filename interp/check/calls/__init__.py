"""What functions without a body, and other threads, may do."""
