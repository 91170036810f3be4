"""One module for each format that is not a plain table. A module here is found by itself, and has:

- `NAMES`, the values of `--input-format` that choose it;
- `recognises(source)`, a quick look at the suffix or the first bytes;
- `read(source, options)`, which gives an input, a layout, or a `Matrix` for the options to interpret.
"""
