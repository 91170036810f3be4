"""Paired comparisons of methods, and the shapes that they are run on."""
