"""Readers for users' files, and the result tables through which stages communicate."""
