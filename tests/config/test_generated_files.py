"""The generated files are up to date. If not: ./run dev python -m recogflow.cli.generate"""

import json

import jsonschema
import pytest
import yaml

from recogflow.cli import generate
from recogflow.config.catalog import CATALOG
from recogflow.paths import ROOT


def test_catalog_matches_the_registered_models():
    assert json.dumps(generate.build_catalog()) == json.dumps(CATALOG)


def test_schema_matches_the_config_models():
    assert generate.SCHEMA_PATH.read_text("utf-8") == generate.render_schema()


def test_key_reference_matches_the_config_models():
    assert generate.REFERENCE_PATH.read_text("utf-8") == generate.render_reference()


@pytest.mark.parametrize("name", ["config", "public", "quick", "hierarchical_recovery"])
def test_schema_accepts_the_shipped_configs_and_rejects_unknown_keys(name):
    validator = jsonschema.Draft202012Validator(json.loads(generate.SCHEMA_PATH.read_bytes()))
    config = yaml.safe_load((ROOT / f"config/{name}.yaml").read_bytes())
    validator.validate(config)
    config["mst"][0]["dedline"] = 2
    assert not validator.is_valid(config)
