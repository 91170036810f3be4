"""Terms at every scale, drawn afresh as a fit goes on. They stand for all pairs of a large component."""
