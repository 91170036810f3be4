from mdscli.dissimilarities.search import *  # noqa: F403
