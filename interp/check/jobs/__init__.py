"""Many checks at once: gathering the pairs, and deciding them on all cores."""
