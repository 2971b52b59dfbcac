"""Runs functions: state, stepping, calls, unwinding and threads.

All that depends on who is running it is asked of a `Host`.
"""
