"""Distances between the items of a graph, a table or a set of points."""
