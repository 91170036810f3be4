"""Readers and writers of graph files. formats/networks.py recognises each file, and imports its module."""
