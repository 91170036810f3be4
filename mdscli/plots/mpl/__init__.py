"""Draw a picture with matplotlib, as PNG, SVG, PDF or GIF."""
