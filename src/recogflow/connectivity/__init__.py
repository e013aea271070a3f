"""Resting-state connectivity and its relation to behaviour."""
