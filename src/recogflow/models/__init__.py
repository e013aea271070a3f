"""Cognitive models, each described by a `ModelSpec`."""
