"""`mdscli.MDS`, a scikit-learn estimator. Importing this module needs scikit-learn."""

import numbers
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from mdscli.api.estimator_metrics import FittedRows, fitted_rows
from mdscli.api.layout import layout
from mdscli.data import Array, Layout
from mdscli.errors import UsageError
from mdscli.observer import Observer

USUAL_MAX_ITER = 300  # scikit-learn's default. A lower limit asks for a fit that is cut short.
USUAL_EPS = 1e-6  # scikit-learn's default. A lower tolerance asks for more than the default fit promises.
STARTS = {"random": "random", "classical_mds": "classical", "warn": "random"}
NO_DISSIMILARITY = "deprecated"  # scikit-learn's default for `dissimilarity`, since it was renamed `metric`


class MDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Multidimensional scaling with the interface of `sklearn.manifold.MDS`, and a `transform`.

    Parameters
    ----------
    n_components : int, default 2
        Dimensions of the embedding.
    metric_mds : bool, default True
        Whether to fit the dissimilarities, or only their order. If only that, a precomputed 0 is missing.
    n_init : int, default 1
        Fit from at least this many starts, and keep the best.
    init : {"random", "classical_mds"}, default "random"
        The start of a fit that `max_iter` cuts short. A full fit chooses its own starts.
    max_iter : int, default 300
        Below 300, run at most this many plain SMACOF iterations. Otherwise the fit runs until it converges.
    verbose : int, default 0
        Above 0, print the result of the fit. Above 1, also print its progress.
    eps : float, default 1e-6
        The fall in normalized stress at which SMACOF ends. A full fit takes only values below the default.
    n_jobs : int, optional
        Threads to use, counted as by joblib. The result is the same at any count. Default: usable CPUs.
    random_state : int or RandomState, optional
        The source of every random choice.
    dissimilarity : {"euclidean", "precomputed"}, optional
        The name of `metric` before scikit-learn 1.8.
    metric : str, callable or bool, default "euclidean"
        "precomputed", a metric of `mdscli.layout` or of `sklearn.metrics.pairwise_distances`, or a function
        of two rows. True and False mean `metric_mds`, as before scikit-learn 1.8.
    metric_params : dict, optional
        Further keywords for `pairwise_distances`.
    normalized_stress : bool or "auto", default "auto"
        Whether `stress_` is Kruskal's stress-1, and not raw stress. "auto" is true of a nonmetric fit.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        The coordinates of the fitted rows.
    stress_ : float
        Σ(distance − disparity)², or with `normalized_stress` the root of that over Σ distance².
    dissimilarity_matrix_ : array of shape (n_samples, n_samples)
        The dissimilarities, which are computed when they are first asked for.
    n_iter_ : int
        The iterations or passes of the best fit.
    n_features_in_, feature_names_in_
        As in any estimator.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int | str = 1,
        init: str = "random",
        max_iter: int = USUAL_MAX_ITER,
        verbose: int = 0,
        eps: float = USUAL_EPS,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        dissimilarity: str = NO_DISSIMILARITY,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        normalized_stress: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.dissimilarity = dissimilarity
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = "precomputed" in (self.metric, self.dissimilarity)
        tags.input_tags.positive_only = tags.input_tags.pairwise
        return tags

    def fit(self, X: Any, y: Any = None, init: Any = None) -> Self:
        """Embed the rows of `X`. An array `init` is the start of plain SMACOF, and `y` is ignored."""
        self._check_parameters()
        metric, is_metric = self._metric_and_kind()
        rows = validate_data(self, X, dtype=np.float64, copy=metric != "precomputed")
        method = self._method(init, len(rows))
        self._rows: FittedRows = fitted_rows(
            rows, metric, self.metric_params, zeros_are_missing=not is_metric
        )
        self._run = layout(
            self._rows.input,
            transform="ratio" if is_metric else "ordinal",
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            threads=self._threads,
            observer=_Printer() if self.verbose > 1 else None,
            **method,
        )
        self._scale = 1.0 if is_metric else _nonmetric_scale(self._run)
        self.embedding_ = self._scale * self._run.coordinates
        is_normalized = not is_metric if self.normalized_stress == "auto" else self.normalized_stress
        self.stress_ = _stress(self._run, self.embedding_, is_metric, bool(is_normalized))
        self.n_iter_ = max(1, self._run.summary["iterations"])  # as for a SMACOF whose start is the answer
        self._n_features_out = self.embedding_.shape[1]
        if self.verbose:
            print(f"Stress {self.stress_:.4f} after {self.n_iter_} iterations.")
        return self

    def fit_transform(self, X: Any, y: Any = None, init: Any = None) -> Array:
        """Embed the rows of `X`, and return their coordinates."""
        return self.fit(X, init=init).embedding_

    def transform(self, X: Any) -> Array:
        """Place each row of `X` where its own stress is least. A row that was fitted takes its fitted place.

        With a precomputed metric, a row holds the dissimilarities of a new item to all the fitted ones.
        """
        check_is_fitted(self, "embedding_")
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        source, input_format = self._rows.new_source(rows)
        placed = layout(source, onto=self._run, input_format=input_format, threads=self._threads)
        return self._scale * placed.coordinates

    @property
    def dissimilarity_matrix_(self) -> Array:
        check_is_fitted(self, "embedding_")
        return self._rows.square

    @property
    def _threads(self) -> int | None:
        return None if self.n_jobs is None else effective_n_jobs(self.n_jobs)

    def _check_parameters(self) -> None:
        """Refuse a wrong value under the name that the caller gave it."""
        for name in "n_components", "max_iter":
            check_scalar(getattr(self, name), name, numbers.Integral, min_val=1)
        if self.n_init != "warn":
            check_scalar(self.n_init, "n_init", numbers.Integral, min_val=1)
        check_scalar(self.eps, "eps", numbers.Real, min_val=0)
        check_scalar(self.verbose, "verbose", (numbers.Integral, np.bool_), min_val=0)
        check_scalar(self.n_jobs, "n_jobs", (numbers.Integral, type(None)))
        check_scalar(self.metric_params, "metric_params", (dict, type(None)))
        choices: dict[str, tuple[object, ...]] = {
            "metric_mds": (True, False),
            "init": tuple(STARTS),
            "dissimilarity": ("euclidean", "precomputed", NO_DISSIMILARITY),
            "normalized_stress": (True, False, "auto"),
        }
        for name, allowed in choices.items():
            value = getattr(self, name)
            if not np.isscalar(value) or value not in allowed:
                raise UsageError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")

    def _metric_and_kind(self) -> tuple[Any, bool]:
        """Return the metric, and whether the fit is metric, from the old parameters or the new."""
        is_old = isinstance(self.metric, bool | np.bool_)
        metric = "euclidean" if is_old else self.metric
        if not (isinstance(metric, str) or callable(metric)):
            raise UsageError(f"metric must be a name, a function, True or False, not {metric!r}")
        if self.dissimilarity != NO_DISSIMILARITY:
            if metric != "euclidean":
                raise UsageError("give metric or dissimilarity, not both")
            metric = self.dissimilarity
        return metric, bool(self.metric if is_old else self.metric_mds)

    def _method(self, init: Any, count: int) -> dict[str, Any]:
        """Return the keywords of `layout` that choose the solver."""
        plain = {"backend": "smacof", "max_iter": self.max_iter, "tol": self.eps}
        if init is not None:
            start = check_array(init, input_name="init")
            if len(start) != count:
                raise UsageError(f"init must have a row for each of the {count} samples, not {len(start)}")
            return {**plain, "init": start, "dim": start.shape[1]}
        usual = {"dim": self.n_components, "starts": 1 if self.n_init == "warn" else self.n_init}
        if self.max_iter < USUAL_MAX_ITER:
            return {**usual, **plain, "init": STARTS[self.init]}
        return {**usual, "backend": "smacof", "tol": self.eps} if self.eps < USUAL_EPS else usual


class _Printer(Observer):
    def progress(self, stage: str, done: int, total: int) -> None:
        print(f"{stage}: {done} of at most {total}")


def _pair_count(run: Layout) -> float:
    return len(run) * (len(run) - 1) / 2


def _squared_distances(points: Array) -> float:
    """Return the sum over all pairs."""
    return len(points) * float(np.square(points - points.mean(axis=0)).sum())


def _nonmetric_scale(run: Layout) -> float:
    """Return the factor that gives the disparities a mean square of 1, as scikit-learn's have."""
    explained = 1 - (run.summary["stress_1"] or 0) ** 2  # At a minimum, this is Σ distance² / Σ disparity².
    drawn = _squared_distances(run.coordinates)
    return float(np.sqrt(explained * _pair_count(run) / drawn)) if drawn else 1.0


def _stress(run: Layout, embedding: Array, is_metric: bool, is_normalized: bool) -> float:
    raw = run.summary["raw_stress"] if is_metric else (run.summary["stress_1"] or 0) ** 2 * _pair_count(run)
    return float(np.sqrt(raw / _squared_distances(embedding))) if is_normalized and raw else float(raw)
