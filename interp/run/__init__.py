"""One call on given arguments: their notation, the results of all executions, and blame."""
