"""How a model is fitted: SGD, SMACOF and the closed forms."""
