"""Figures. They draw result tables and compute no statistics."""
