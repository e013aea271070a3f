"""The ranking models. Each module of this package registers one, as ``MODEL``."""

from recogflow.models.spec import discover_models

MODELS = discover_models(__name__, __path__)
