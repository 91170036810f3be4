"""What is fitted: transforms, constraints, and the losses of each kind of input."""
