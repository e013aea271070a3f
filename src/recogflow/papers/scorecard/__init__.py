"""Comparison of the papers' printed numbers with a run's results."""
