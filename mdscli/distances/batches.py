from mdscli.dissimilarities.batches import *  # noqa: F403
