"""What ecologists add to an ordination: fitted variables, species scores and the outlines of groups."""
