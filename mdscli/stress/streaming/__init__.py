"""The stress of finished layouts, in memory that grows only with the items."""
