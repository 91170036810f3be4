"""Pictures. Each is described once, as data (picture.py); still.py and page.py draw the descriptions."""
