"""The experiments' way into the pipeline."""

from mdscli.api.plan import plan
from mdscli.data import Input, Layout
from mdscli.dissimilarities.components import distances_of
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.pipeline.pair_problem import SharedDistances
from mdscli.pipeline.run import lay_out


class Problem:
    def __init__(self, source: Input, keep: bool) -> None:
        self.source = source
        self.shared = SharedDistances(distances_of(source), keep)

    def solve(self, options: LayoutOptions, observer: Observer) -> Layout:
        return lay_out(self.source, plan(options, self.source), observer, self.shared)
