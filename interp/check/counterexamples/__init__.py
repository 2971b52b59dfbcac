"""From a solver's model to a confirmed, shrunken and explained counterexample."""
