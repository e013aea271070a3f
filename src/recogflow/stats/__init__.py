"""Tests across participants: correlations, groups and retests."""
