from mdscli.dissimilarities.graph import *  # noqa: F403
