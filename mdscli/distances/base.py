from mdscli.dissimilarities.base import *  # noqa: F403
