"""Banavar et al. (2024): figures, tables, scorecard entries and stand-in data."""
