"""The former name of mdscli.dissimilarities."""
