"""What can be told of IR without running it: control flow, escapes and aliasing."""
