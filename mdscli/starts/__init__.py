"""Layouts that need no iteration: the closed forms, and what a fit begins from."""
