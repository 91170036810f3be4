from mdscli.dissimilarities.components import *  # noqa: F403
