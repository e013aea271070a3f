"""The factors of an experiment: sessions and groups, and the order of their levels."""
