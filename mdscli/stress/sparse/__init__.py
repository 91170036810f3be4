"""Near pairs and pivots, which stand for all pairs of a large component."""
