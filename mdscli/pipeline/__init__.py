"""The one way from an input to a layout: prepare, solve, report."""
