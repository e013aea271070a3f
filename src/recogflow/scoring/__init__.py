"""Validation, cleaning, scores and quality control of a study's trials."""
