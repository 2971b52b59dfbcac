"""Runs functions: frames, stepping, forking, calls, library functions and threads."""
