"""The names under which plots/compose.py still imports the summary."""

from mdscli.experiments.summary import FAILURES
from mdscli.experiments.summary import summarize as standings

__all__ = ["FAILURES", "standings"]
