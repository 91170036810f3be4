"""Turns kernels into object files. Only the compiler's own process imports this package, or numba."""
