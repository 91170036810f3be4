"""Tables: delimited text, workbooks, Parquet files and data frames.

A table is read in two steps. The package `infer` looks at its first rows, and returns a `TableSpec`.
The module `read` then follows that specification, and guesses nothing.
"""
