"""Conditions that the coordinates must meet."""
