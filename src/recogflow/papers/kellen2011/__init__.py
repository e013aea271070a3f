"""Kellen & Klauer (2011): figures, tables, scorecard entries and stand-in data."""
