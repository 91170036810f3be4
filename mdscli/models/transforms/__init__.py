"""The rules by which dissimilarities become the disparities that distances are fitted to."""
