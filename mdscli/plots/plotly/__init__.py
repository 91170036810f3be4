"""Draw a picture as one plotly page, which needs no network."""
