"""From rows of features to their distances: standardisations, metrics, and the sums behind them."""
