"""All pairs of a group of components, stored in tiles."""
