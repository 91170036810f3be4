"""One point a cell: linear assignment and constrained MDS."""
