"""Models of ranking and forced-choice data, compared by normalised maximum likelihood."""
