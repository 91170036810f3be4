"""Each command's options, declared once for Python, the command line and the manual. No numpy here."""
