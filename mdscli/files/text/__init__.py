"""Delimited text: edge lists, square tables and tables of coordinates."""
