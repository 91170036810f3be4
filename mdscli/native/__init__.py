"""What the hardware offers: compiled kernels, vectors, threads and memory."""
