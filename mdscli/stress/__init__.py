"""The terms of the stress, and sums over them."""
