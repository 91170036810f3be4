"""What the values on edges mean, and how they become lengths."""

import numpy as np

from mdscli.data import Array
from mdscli.errors import quoted
from mdscli.files import names
from mdscli.files.questions import Choice, UnclearInput, question
from mdscli.options.reading import ReadOptions

STRENGTHS = ("strength", "log-strength", "rank")  # the values of --edge-values under which more is closer
WEAKEST_RANK_LENGTH = 3  # against 1 for the strongest edge: enough to show, too little to make knots
MAX_CHOICES = 4  # of columns, in a question
ALL_ALIKE = Choice(["--edge-values", "ignore"], "every edge has length 1")


def wants_strengths(options: ReadOptions) -> bool:
    return bool(options.similarities) or options.edge_values in STRENGTHS


def wants_pairs(options: ReadOptions) -> bool:
    """Tell whether the options say that the edges are the only known distances."""
    return options.input_format in ("pairs", "distances") or options.symmetrize


def uses_values(options: ReadOptions, are_lengths: bool) -> bool:
    """Tell whether the edges' values affect the distances. `are_lengths` is what the file suggests."""
    if options.edge_values == "ignore":
        return False
    return bool(are_lengths or options.edge_values or options.similarities or wants_pairs(options))


def value_title(options: ReadOptions, are_lengths: bool) -> str:
    """Return a name for values that have none. Only lengths may be read back from an output as lengths."""
    return "length" if uses_values(options, are_lengths) and not wants_strengths(options) else "weight"


def what_values_mean(cause: str, values: Array) -> UnclearInput:
    choices = [Choice(["--similarities", conversion_for(values)], "the values are similarities")]
    strength = "log-strength" if (values > 0).all() else "rank"
    choices.append(Choice(["--edge-values", strength], "they are the strengths of ties"))
    if (values >= 0).all():
        choices.append(Choice(["--edge-values", "length"], "they are lengths"))
    return question(cause, [*choices, ALL_ALIKE])


def value_candidates(titles: list[str], options: ReadOptions) -> list[str]:
    """Return those of the edges' numeric columns whose names best suit their values. Several are a tie."""
    clearest = max(map(names.length_evidence, titles), default=0)
    lengths = [title for title in titles if clearest and names.length_evidence(title) == clearest]
    weights = list(filter(names.is_weight, titles))[:1]
    if wants_strengths(options):
        return weights + list(filter(names.is_score, titles)) or lengths
    if lengths and all(map(names.could_be_a_size, lengths)) and not options.edge_values:
        return lengths + [title for title in titles if names.is_similarity(title) and title not in lengths]
    return lengths or weights


def which_column(name: str, columns_of: dict[str, str], options: ReadOptions) -> UnclearInput:
    """Return the question that settles a tie. `columns_of` has what `--columns` takes for each title."""
    choices = []
    for title, columns in list(columns_of.items())[:MAX_CHOICES]:
        if names.is_score(title) and not (options.edge_values or options.similarities):
            meaning = f"a larger {quoted(title)} means a closer tie"
            choices.append(Choice(["--columns", columns, "--edge-values", "rank"], meaning))
        else:
            choices.append(Choice(["--columns", columns], f"the values are in {quoted(title)}"))
    if not options.given("edge_values", "similarities", "input_format", "symmetrize"):
        choices.append(ALL_ALIKE)
    return question(f"{name}: several columns could hold the edge values", choices)


def conversion_for(similarities: Array) -> str:
    """Return a value of `--similarities` that suits these: 1 - s if none is above 1."""
    return "reverse" if (similarities > 1).any() else "complement"


def look_like_counts(values: Array) -> bool:
    """Tell whether the values are whole numbers of which many are 1 and a few are far larger."""
    sample = values[:: len(values) // 10_000 + 1]
    return len(sample) > 20 and (sample == 1).mean() > 0.25 and sample.max() >= 10 and not (sample % 1).any()


def lengths_from_strengths(strengths: Array, meaning: str) -> Array:
    """Return a length for each positive strength. `meaning` is one of STRENGTHS."""
    if meaning == "strength" or not len(strengths):
        return 1 / strengths
    if meaning == "log-strength":
        return 1 + np.log(strengths.max()) - np.log(strengths)
    _, level, ties = np.unique(-strengths, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - ties / 2  # equal strengths share their mean rank
    shares = (ranks - ranks[0]) / (np.ptp(ranks) or 1)
    return 1 + (WEAKEST_RANK_LENGTH - 1) * shares[level]
