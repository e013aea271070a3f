"""The LBA models. Each module defines one `LbaModelSpec`, and registers it as ``MODEL``."""

from recogflow.models.spec import discover_models

MODELS = discover_models(__name__, __path__)
