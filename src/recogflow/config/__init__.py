"""Typed config models, from which the JSON schema and the key reference are generated."""
