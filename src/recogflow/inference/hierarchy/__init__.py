"""A multivariate normal population of participants, for any model with a Stan likelihood."""
