"""The names, priors and parameter ranges of the registered models.

Snakemake's process validates the config, and need not have the scientific libraries that model
files import. So `recogflow.cli.generate` copies what the config needs into catalog.json.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import create_model

from recogflow.config.base import ConfigModel, define_key

CATALOG_PATH = Path(__file__).with_name("catalog.json")
CATALOG = json.loads(CATALOG_PATH.read_bytes())


def create_section(
    name: str, entries: Mapping[str, Any], define_field: Callable[[str, Any], tuple[Any, Any]]
) -> Any:
    """Create a section with a key for each entry. ``define_field`` gives its type and its field."""
    fields: dict[str, Any] = {key: define_field(key, entry) for key, entry in entries.items()}
    return create_model(name, __base__=ConfigModel, **fields)


def create_model_sections(
    family: str, topic: str, define_field: Callable[[str, Any], tuple[Any, Any]]
) -> Any:
    """Create a section with a subsection for each model of ``family``, from its ``topic``."""

    def define_subsection(name: str, model: Mapping[str, Any]) -> tuple[Any, Any]:
        subsection = create_section(f"{name}_{topic}", model[topic], define_field)
        return subsection, define_key(f"The {topic} of `{name}`.", {})

    return create_section(f"{family}_{topic}", CATALOG[family], define_subsection)
