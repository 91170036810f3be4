from tests.support.comparisons import inputs  # noqa: F401
