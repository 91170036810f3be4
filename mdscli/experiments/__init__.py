"""Paired comparisons, the shapes that they are run on, and the workers that run them."""
