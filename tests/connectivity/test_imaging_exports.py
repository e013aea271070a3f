"""Region names, sessions and atlases as imaging programs export them."""

from functools import partial

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from connectivity.scan_fixture import (
    compute_expected_z,
    create_series,
    get_suggested_keys,
    read_study,
    write_tables,
)
from recogflow.config.scans import BoldConfig
from recogflow.connectivity import bold, matrices, networks
from recogflow.connectivity.participants import join_scans
from recogflow.connectivity.region_names import match_regions
from recogflow.dag.connectivity import NETWORKS_PATH, ConnectivityStage
from recogflow.dag.run import RunPlan
from recogflow.errors import InputError
from recogflow.papers.config import load_config


@pytest.mark.parametrize("kind", ["timeseries", "matrices"])
def test_repeated_names_are_numbered_if_all_headers_are_equal(tmp_path, kind):
    series = [create_series(seed, regions=[*"ABBC"]) for seed in range(4)]
    tables = series if kind == "timeseries" else [table.corr() for table in series]
    write_tables(tmp_path, tables)
    read = partial(read_study, tmp_path, kind=kind)
    scans, z = read()
    assert scans[0].regions == ["A", "B (1)", "B (2)", "C"]
    np.testing.assert_allclose(z, list(map(compute_expected_z, series)))

    order = [3, 0, 1, 2]
    write_tables(tmp_path, [tables[0].iloc[order if kind == "matrices" else slice(None), order]])
    np.testing.assert_allclose(read(**get_suggested_keys(read, "named 'B'", "allow"))[1], z)


@pytest.mark.parametrize(
    ("pattern", "regions", "expected"),
    [
        ("HIP-tail-lh", ["Tian.v1.HIP-tail-lh", "Tian.v1.HIP-tail-rh"], [0]),
        ("HIP-*", ["atlas.AMY-lh", "atlas.HIP-lh"], [1]),
        ("A", ["A", "atlas.A"], [0]),
        ("MPFC", ["networks.DefaultMode.MPFC (1,55,-3)", "networks.DefaultMode.PCC (1,-6,3)"], [0]),
        ("B", ["A", "B (1)", "B (2)"], [1, 2]),
        ("1", ["A", "A.1"], []),
        ("17Networks_LH_DefaultA_pCunPCC_1", ["s.17Networks_LH_DefaultA_PCC_1", "PCC_1"], [0]),
        ("*_DefaultA_PCC_*", ["17Networks_LH_DefaultA_pCunPCC_1", "LH_ContC_pCun_1"], [0]),
    ],
)
def test_network_names_match_aliases(pattern, regions, expected):
    assert match_regions(pattern, regions) == [regions[index] for index in expected]


def test_name_in_two_atlases_is_rejected():
    with pytest.raises(InputError, match="full names"):
        match_regions("HIP-body-lh", ["S3.HIP-body-lh", "S4.HIP-body-lh"])


@pytest.mark.parametrize(
    ("visits", "scan_sessions", "expected"),
    [
        (["2", "2"], ["1", "2"], [1, 3]),
        (["ses-1", "ses-1"], ["01", "02"], [0, 2]),
        (["", ""], ["pre"], [0, 1]),
        (["", ""], ["1", "2"], None),
        (["1", "1"], ["2"], None),
        (["1", "2"], ["1", "2"], None),
    ],
)
def test_only_session_joins_the_scans_of_its_label(visits, scan_sessions, expected):
    participants = pd.DataFrame({"participant": ["a", "b"], "excluded": ""})
    behaviour = participants[["participant"]].assign(session="", ldi=[0.1, 0.2])
    scans = participants[["participant"]].merge(pd.Series(scan_sessions, name="session"), "cross")
    arguments = participants, behaviour, scans.assign(files="", problem=""), ["ldi"], []
    join = partial(join_scans, *arguments, visits=behaviour.assign(visit=visits))
    if expected is None:
        with pytest.raises(InputError, match="write its label"):
            join()
    else:
        assert join()["scan"].head(2).tolist() == expected


def test_each_scan_has_its_own_atlas(tmp_path):
    (tmp_path / "labels.tsv").write_text("index\tname\n1\tA\n2\tA\n3\tB\n")
    for name in ("01", "02"):
        (tmp_path / f"bold_{name}.nii").touch()
        image = nib.Nifti1Image(np.arange(8, dtype=np.int16).reshape(2, 2, 2) % 4, np.eye(4))
        image.to_filename(tmp_path / f"atlas_{name}.nii")
    atlas = {"image": f"{tmp_path}/atlas_{{participant}}.nii", "labels": f"{tmp_path}/labels.tsv"}
    keys = {"kind": "bold", "files": f"{tmp_path}/bold_{{participant}}.nii", "atlases": [atlas]}
    study = {"name": "s", "trials": atlas["labels"], "models": [], "connectivity": keys}
    run = RunPlan(load_config({"mst": [study]}))
    stage = ConnectivityStage(run)
    images = [stage.get_bold_inputs("s", scan)["images"] for scan in stage.scans["s"]]
    assert images == [[f"{tmp_path}/atlas_01.nii"], [f"{tmp_path}/atlas_02.nii"]]
    inputs, config = stage.get_bold_inputs("s"), BoldConfig.parse_keys({"atlases": [atlas]})
    assert bold.check_atlases(inputs["images"], inputs["labels"], config) == ["A (1)", "A (2)", "B"]
    (tmp_path / "atlas_02.nii").unlink()
    with pytest.raises(InputError, match=r"atlas_02\.nii: there is no such file"):
        ConnectivityStage(run)


def test_unit_diagonal_z_is_detected_by_definiteness(tmp_path):
    names = [f"R{index:02}" for index in range(60)]
    series = [create_series(seed, 60, names) for seed in range(4)]
    write_tables(tmp_path, [table.corr() for table in series])
    expected = np.array(list(map(compute_expected_z, series)))
    np.testing.assert_allclose(read_study(tmp_path)[1], expected)
    assert np.nanmax(np.abs(expected)) < 1
    write_tables(tmp_path, [pd.DataFrame(np.nan_to_num(z, nan=1), names, names) for z in expected])
    with pytest.raises(InputError, match="Set `values: z`"):
        read_study(tmp_path)
    np.testing.assert_allclose(read_study(tmp_path, values="z")[1], expected)


@pytest.mark.parametrize(
    ("case", "network", "region_count"),
    [
        ("conn_prefixed_names", "hippocampus", 8),
        ("templateflow_names", "default_mode", 37),
        ("duplicate_regions", ["*"], 4),
    ],
)
def test_sample_exports_resolve_their_networks(real_data, case, network, region_count):
    if not (directory := real_data.parent / "cases" / "refused" / case).is_dir():
        pytest.skip("the sample exports are absent")
    if case == "conn_prefixed_names":
        paths = directory / "resultsROI_Condition001.mat", directory / "subjects.tsv"
        regions = matrices.read_conn_scans(*map(str, paths))[0].regions
    elif case == "templateflow_names":
        regions = pd.read_table(directory / "labels.tsv")["name"].tolist()
    else:
        regions = read_study(directory, "ts/{participant}.tsv", kind="timeseries")[0][0].regions
    assert len(networks.resolve_networks({"n": network}, regions, NETWORKS_PATH)) == region_count
