from pathlib import Path

import numpy as np
import pytest

from connectivity import fmriprep_fixture
from recogflow.config.scans import BoldConfig
from recogflow.connectivity import bold, bold_runs
from recogflow.connectivity.bids import FileIndex
from recogflow.errors import InputError

STEM = "sub-01_task-rest"
CONFOUNDS = {
    "strategy": ["motion", "wm_csf", "scrub"],
    "motion": "basic",
    "fd_threshold": 0.5,
    "std_dvars_threshold": 1.5,
}


def create_config(**keys):
    return BoldConfig.parse_keys({"confounds": CONFOUNDS, "high_pass": 0.008} | keys)


def load_run(path, config):
    return bold_runs.load_run(path, config, FileIndex())


def create_atlases(directory):
    atlases = fmriprep_fixture.write_atlases(directory)
    return bold.read_atlases([a["image"] for a in atlases], [a["labels"] for a in atlases])


def extract_test_run(directory, config, **run_options):
    path = fmriprep_fixture.write_run(directory, STEM, 0.5, 1, **run_options)
    return bold.extract_timeseries([path], create_atlases(directory), config)


@pytest.mark.parametrize("band", [(0.008, None), (0.01, 0.1), (None, None)])
def test_cleaning_removes_the_motion_artefact(tmp_path, band):
    config = create_config(high_pass=band[0], low_pass=band[1])
    with_artefact, without_artefact = (
        extract_test_run(tmp_path, config, artefact_scale=size)[0] for size in (1, 0)
    )
    assert len(with_artefact) == fmriprep_fixture.VOLUME_COUNT - len(fmriprep_fixture.SPIKE_VOLUMES)
    np.testing.assert_allclose(with_artefact, without_artefact, atol=2e-3)


def test_artefact_dominates_correlations_without_confounds(tmp_path):
    series, _ = extract_test_run(tmp_path, create_config(confounds={"strategy": []}))
    assert series["front"].corr(series["deep"]) > 0.9


@pytest.mark.parametrize("spikes", [range(300), range(290), range(270)])
def test_run_with_too_few_kept_volumes_is_dropped(tmp_path, spikes):
    series, motion = extract_test_run(tmp_path, create_config(), spikes=spikes)
    assert series.empty and motion["runs_dropped"] == 1


def test_invalid_runs_raise_errors_that_name_the_cause(tmp_path):
    path = fmriprep_fixture.write_run(tmp_path, STEM, 0.5, 1)
    fmriprep_fixture.write_run(tmp_path, "sub-010_task-rest", 0.5, 1)
    _, table = map(Path, FileIndex().find_confounds(path))
    atlases = create_atlases(tmp_path)

    with pytest.raises(InputError, match=r"must be under 0.25 Hz"):
        load_run(path, create_config(low_pass=0.3))
    with pytest.raises(InputError, match="trans_x_derivative1"):
        load_run(path, create_config(confounds=CONFOUNDS | {"motion": "full"}))
    Path(path).write_bytes(Path(path).read_bytes()[:-2000])
    with pytest.raises(InputError, match="the image is corrupt"):
        bold.extract_timeseries([path], atlases, create_config())
    table.write_text("\n".join(table.read_text().splitlines()[:-3]))
    with pytest.raises(InputError, match="297 rows for the 300 volumes"):
        load_run(path, create_config())
    table.unlink()
    with pytest.raises(InputError, match="confounds cannot be used"):
        load_run(path, create_config())
    with pytest.raises(InputError, match=r"the values 5, 7 have no name"):
        bold.read_atlases([f"{tmp_path}/cortex.nii.gz"], [f"{tmp_path}/sub.tsv"])


def test_label_image_in_another_space_is_rejected(tmp_path):
    atlases = create_atlases(tmp_path)
    atlases[0].image.affine[:3, 3] = 500
    with pytest.raises(InputError, match="same space"):
        bold.extract_timeseries(
            [fmriprep_fixture.write_run(tmp_path, STEM, 0.5, 1)], atlases, create_config()
        )
