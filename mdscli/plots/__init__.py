"""Pictures. A view turns a `Scene` into panels of layers, which `mpl` or `plotly` then draws."""
