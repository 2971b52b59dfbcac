"""What may be speculated: each move is made for real, and put to `check`."""
