"""The repetition time, outliers, space and confounds of BOLD runs."""

import json
import shutil
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from connectivity import fmriprep_fixture
from connectivity.scan_fixture import create_series, get_suggested_keys, read_study
from recogflow.config.scans import BoldConfig
from recogflow.connectivity import bold, bold_runs
from recogflow.dag.connectivity import ConnectivityStage
from recogflow.dag.run import RunPlan
from recogflow.errors import InputError
from recogflow.papers.config import load_config

NAME = "sub-01/func/sub-01_task-rest_run-1_space-MNI152NLin6Asym_desc-denoised_bold"
SERIES = create_series(0, 240, ["a", "b"])
ATLAS = bold.Atlas(nib.Nifti1Image(np.int16([[[1]], [[2]]]), np.eye(4)), {1: "a", 2: "b"})


def write_image(root, series=SERIES, name=NAME, step=1.0, unit="sec"):
    image = nib.Nifti1Image(series.to_numpy().T[:, None, None], np.eye(4))
    image.header.set_zooms((1, 1, 1, step))
    image.header.set_xyzt_units("mm", unit)
    (path := root / f"{name}.nii.gz").parent.mkdir(parents=True, exist_ok=True)
    image.to_filename(path)
    return str(path)


def write_sidecars(root, values):
    for name, value in values.items():
        (root / f"{name}.json").write_text(json.dumps({"RepetitionTime": value} if value else {}))


def create_config(**keys):
    return BoldConfig.parse_keys({"confounds": {"strategy": []}} | keys)


def summarize_runs(paths, **keys):
    return bold_runs.summarize_runs(paths, create_config(**keys))


def extract_series(path, **keys):
    return bold.extract_timeseries([path], [ATLAS], create_config(**keys))


def test_filter_uses_the_repetition_time_of_the_sidecar(tmp_path):
    seconds = 2.5 * np.arange(240)
    slow, fast = (np.sin(2 * np.pi * hertz * seconds) for hertz in (0.02, 0.15))
    path = write_image(tmp_path, pd.DataFrame({"a": slow + fast, "b": slow - fast}))
    write_sidecars(tmp_path, {NAME: 2.5})
    assert extract_series(path, low_pass=0.09)[0].corr().iat[0, 1] > 0.95


@pytest.mark.parametrize(
    ("sidecars", "step", "unit"),
    [
        ({NAME: 2500}, 1, "sec"),
        ({NAME: "2.5"}, 2, "sec"),
        ({NAME: None, "task-rest_bold": 2.5, "task-mst_bold": 3, "bold": 4}, 1, "sec"),
        ({"task-rest_bold": 3, "sub-01/sub-01_task-rest_bold": 2.5}, 0, "sec"),
        ({NAME.replace("run-1", "run-2"): 3, "../task-rest_bold": 3}, 2.5, "unknown"),
        ({}, 2500, "msec"),
        ({}, 2500, "sec"),
    ],
)
def test_repetition_time_is_inherited_and_converted(tmp_path, sidecars, step, unit):
    path = write_image(tmp_path / "root", step=step, unit=unit)
    write_sidecars(tmp_path / "root", sidecars)
    assert summarize_runs([path])["repetition_time"].item() == pytest.approx(2.5)


@pytest.mark.parametrize(("step", "sidecars"), [(1, {}), (0, {}), (2, {NAME: "two"})])
def test_unknown_repetition_time_stops_only_a_filter(tmp_path, step, sidecars):
    path = write_image(tmp_path, step=step)
    write_sidecars(tmp_path, sidecars)
    with pytest.raises(InputError, match="`repetition_time: SECONDS`"):
        summarize_runs([path])
    assert summarize_runs([path], repetition_time=1)["repetition_time"].item() == 1
    series, _ = extract_series(path, high_pass=None)
    assert series.corr().iat[0, 1] == pytest.approx(SERIES.corr().iat[0, 1], abs=0.01)


def test_one_repetition_time_cannot_override_sidecars_that_differ(tmp_path):
    names = [NAME, NAME.replace("run-1", "run-2")]
    paths = [write_image(tmp_path, name=name) for name in names]
    write_sidecars(tmp_path, dict(zip(names, [1, 2], strict=True)))
    assert summarize_runs(paths)["repetition_time"].tolist() == [1, 2]
    assert summarize_runs(paths[:1], repetition_time=2)["repetition_time"].item() == 2
    read = partial(summarize_runs, paths, repetition_time=2)
    keys = get_suggested_keys(read, "run-1.*give 1.0, 2.0 s", "allow")
    assert read(**keys)["repetition_time"].tolist() == [2, 2]


@pytest.mark.parametrize("high_pass", [None, 0.008])
def test_interpolated_and_censored_images_give_the_same_series(tmp_path, high_pass):
    is_outlier = np.arange(240) % 40 > 29
    interpolated = SERIES.copy()
    interpolated[is_outlier] = 9.0
    path = write_image(tmp_path, interpolated, step=2)
    flags = pd.DataFrame({"framewise_displacement": is_outlier.astype(int)})
    flags.to_csv(Path(path).with_name("sub-01_task-rest_run-1_outliers.tsv"), index=False)
    series, counts = extract_series(path, high_pass=high_pass)
    assert [len(series), counts["volumes_scrubbed"], counts["volumes_interpolated"]] == [
        180,
        60,
        60,
    ]
    assert series.corr().iat[0, 1] == pytest.approx(SERIES[~is_outlier].corr().iat[0, 1], abs=0.03)
    write_image(tmp_path, SERIES[~is_outlier], step=2)
    censored, counts = extract_series(path, high_pass=high_pass)
    pd.testing.assert_frame_equal(censored, series)
    assert counts["volumes_interpolated"] == 0


def test_non_steady_state_volumes_stop_without_confounds(tmp_path):
    path = write_image(tmp_path, SERIES.add(60.0 * (SERIES.index < 2), axis=0), step=2)
    keys = get_suggested_keys(partial(extract_series, path), "steady state", "dummy_volumes")
    series, _ = extract_series(path, high_pass=None, **keys)
    assert series.corr().iat[0, 1] == pytest.approx(SERIES[2:].corr().iat[0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("space", "image", "is_same"),
    [
        ("MNI152NLin6Asym", "tpl-MNI152NLin6Asym_res-02_dseg.nii.gz", True),
        ("MNI152NLin6Asym", "Schaefer2018_order_FSLMNI152_2mm.nii.gz", True),
        ("MNI152NLin6Asym", "atlas.nii.gz", True),
        ("T1w", "sub-01_desc-aseg_dseg.nii.gz", True),
        ("MNI152NLin6Asym", "tpl-MNI152NLin2009cAsym_dseg.nii.gz", False),
        ("MNI152NLin6Asym", "atlas_space-T1w.nii.gz", False),
        ("T1w", "atlas.nii.gz", False),
    ],
)
def test_label_image_named_for_another_space_stops_the_run(tmp_path, space, image, is_same):
    path = write_image(tmp_path, name=NAME.replace("MNI152NLin6Asym", space), step=2)
    read = partial(summarize_runs, [path], atlases=[{"image": image, "labels": "labels.tsv"}])
    assert len(read(**({} if is_same else get_suggested_keys(read, image, "allow")))) == 1


def test_confounds_of_another_run_stop_the_run(tmp_path):
    stems = [f"sub-01_task-rest_run-{run}" for run in (1, 2)]
    paths = [fmriprep_fixture.write_run(tmp_path, s, 0.5, seed) for seed, s in enumerate(stems)]
    first, second = (tmp_path / f"{stem}_desc-confounds_timeseries.tsv" for stem in stems)
    read = partial(summarize_runs, confounds={"motion": "basic"})
    shutil.copy(first, second)
    assert len(read(paths, **get_suggested_keys(partial(read, paths), "same confounds", "allow")))
    for path in (first, first.with_suffix(".json")):
        path.rename(path.with_name(path.name.replace("_run-1", "")))
    keys = get_suggested_keys(partial(read, paths[:1]), "lacks 'run'", "allow")
    assert len(read(paths[:1], **keys)) == 1


def test_sidecars_and_outliers_are_inputs_of_the_jobs(tmp_path):
    write_image(tmp_path)
    write_sidecars(tmp_path, {NAME: None, "task-rest_bold": 2})
    (outliers := tmp_path / "sub-01/func/sub-01_task-rest_run-1_outliers.tsv").touch()
    keys = {"files": f"{tmp_path}/*/func/sub-{{participant}}_*.nii.gz"}
    atlases = [{"image": "a.nii", "labels": "a.tsv"}]
    studies = {"bold": {"atlases": atlases}, "timeseries": {}}
    config = [
        {"name": kind, "trials": "t.csv", "connectivity": keys | {"kind": kind} | other_keys}
        for kind, other_keys in studies.items()
    ]
    stage = ConnectivityStage(RunPlan(load_config({"mst": config})))
    expected = {str(outliers), f"{tmp_path}/{NAME}.json", f"{tmp_path}/task-rest_bold.json"}
    assert expected <= {path for paths in stage.get_bold_inputs("bold").values() for path in paths}
    assert stage.get_stack_inputs("timeseries")["censoring"] == [str(outliers)]


@pytest.mark.parametrize("name", ["fisher_z_read_as_r", "bold_sidecar_tr"])
def test_known_inputs_give_the_right_value(real_data, name):
    if not (directory := real_data.parent / "cases" / "wrong" / name).is_dir():
        pytest.skip("the cases are not here")
    if name == "fisher_z_read_as_r":
        read = partial(read_study, directory, "fc/{participant}.csv")
        keys = get_suggested_keys(read, "the diagonal", "values")
        assert read(**keys)[1][:, 0, 1] == pytest.approx(0.867)
    else:
        atlases = bold.read_atlases([f"{directory}/atlas.nii.gz"], [f"{directory}/atlas.tsv"])
        paths = [str(path) for path in directory.glob("*_bold.nii.gz")]
        series, _ = bold.extract_timeseries(paths, atlases, create_config(low_pass=0.09))
        assert series.corr().iat[0, 1] == pytest.approx(0.748, abs=5e-4)
