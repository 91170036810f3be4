"""The cost of a pass, for the experiments."""

from mdscli.solvers.auto_dense import CALL_COST

__all__ = ["CALL_COST"]
