from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io

from recogflow.config.scans import ScanConfig
from recogflow.connectivity import matrices, networks, participants, sources, stack, timeseries
from recogflow.connectivity.bids import FileIndex
from recogflow.errors import InputError

NETWORKS_PATH = Path(__file__).parents[2] / "resources" / "networks.yaml"
VALID_MATRIX = ",A,B,C\nA,1,0.5,-0.2\nB,0.5,1,0.1\nC,-0.2,0.1,1\n"
EXPECTED_Z = np.arctanh([[np.nan, 0.5, -0.2], [0.5, np.nan, 0.1], [-0.2, 0.1, np.nan]])


def read_matrix(path, scale):
    source = {"participant": "a", "session": "", "files": [path]}
    (scan,) = matrices.read_matrix_scans([source], ScanConfig.parse_keys({"values": scale}))
    return scan.regions, scan.z


def read_run(path, ignore=()):
    config = ScanConfig.parse_keys({"ignore": list(ignore)})
    (run,) = timeseries.read_timeseries(str(path), config, FileIndex()).runs
    return run


@pytest.fixture
def write_text(tmp_path):
    def write_file(text, name="m.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return str(tmp_path / name)

    return write_file


@pytest.mark.parametrize(
    "text",
    [
        VALID_MATRIX,
        "\ufeff" + VALID_MATRIX.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Connectivity of 007\n\n" + VALID_MATRIX.replace(",", "\t") + "\n",
        '"A"\t"B"\t"C"\n' + VALID_MATRIX.partition("\n")[2].replace(",", "\t"),
        "region,A,B,C\n c ,-0.2,0.1,1\nA,1,0.5,-0.2\nb,0.5,1,0.1\n",
        ",A,B,C\nA,,,\nB,0.5,,\nC,-0.2,0.1,\n",
        ",A,B,C\nA,0,0.5,-0.2\nB,0,0,0.1\nC,0,0,0\n",
    ],
)
def test_read_matrix_is_independent_of_file_format(write_text, text):
    regions, z = read_matrix(write_text(text), "r")
    assert regions == ["A", "B", "C"]
    np.testing.assert_allclose(z, EXPECTED_Z)


def test_read_matrix_does_not_transform_z(write_text):
    _, z = read_matrix(write_text(",A,B\nA,Inf,1.4\nB,1.4,Inf\n"), "z")
    np.testing.assert_equal(z, [[np.nan, 1.4], [1.4, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID_MATRIX.replace("0.5", "1.2"), "1.2 cannot be a correlation.*values: z"),
        (VALID_MATRIX.replace(",1", ",inf"), "values: z"),
        (VALID_MATRIX.replace("B,0.5", "B,0.4"), "not symmetric: 'A', 'B'"),
        (VALID_MATRIX.replace("0.1,1", "x,1"), "row 4, column 'B': 'x' is not a number"),
        (",A,B,A\nA,1,.5,.2\nA,.2,.1,1\nB,.5,1,.1\n", "more than one region is named 'A'"),
        (VALID_MATRIX.rpartition("C,")[0], "2 rows and 3 columns"),
        ("1,0.5,0.2\n0.5,1,0.1\n0.2,0.1,1\n", "Add a row of region names"),
    ],
)
def test_invalid_matrix_raises_an_error_that_names_the_cause(write_text, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(write_text(text), "r")


def test_all_zero_region_is_nan(write_text):
    _, z = read_matrix(write_text(VALID_MATRIX.replace("-0.2", "0").replace("0.1", "0")), "r")
    assert np.isnan(z[2]).all() and z[0, 1] == pytest.approx(EXPECTED_Z[0, 1])


def create_scan(name, regions, z=EXPECTED_Z):
    return stack.Scan(name, "", [f"{name}.csv"], list(regions), z)


def test_regions_are_joined_by_name(tmp_path):
    scans = [
        create_scan("1", "ABC"),
        create_scan("2", "cBA", EXPECTED_Z[::-1, ::-1]),
        create_scan("3", "AC", EXPECTED_Z[::2, ::2]),
    ]
    table = stack.write_stack(scans, path := str(tmp_path / "matrices.npz"))
    with np.load(path) as arrays:
        regions, z = arrays["regions"].tolist(), arrays["z"]
    assert regions == ["A", "B", "C"] and table["empty_regions"].tolist() == ["", "", "B"]
    np.testing.assert_equal(z[:2], [EXPECTED_Z, EXPECTED_Z])
    np.testing.assert_equal(z[2, 0], [np.nan, np.nan, EXPECTED_Z[0, 2]])
    with pytest.raises(InputError, match=r"1.csv: has the regions 'X' where other files have 'C'"):
        stack.write_stack(
            [create_scan("1", "ABX"), create_scan("2", "ABC"), create_scan("3", "ABC")], path
        )


def test_conn_subjects_and_targets_are_matched_by_number_and_name(write_text, tmp_path):
    targets = np.column_stack([np.full(3, 0.9), EXPECTED_Z[:, ::-1]])
    cells = {"names": [*"ABC"], "names2": ["Grey Matter", *"CBA"]}
    content = {key: np.array(names, object) for key, names in cells.items()}
    io.savemat(path := str(tmp_path / "r.mat"), {"Z": targets[..., None] * [1, 2, 3], **content})
    scans = matrices.read_conn_scans(path, write_text("Subject,Participant\n3,007\n1,NA\n"))
    assert [s.participant for s in scans] == ["NA", "CONN subject 2", "007"]
    assert scans[1].metadata == {"problem": "not in m.csv"} and scans[2].regions == [*"ABC"]
    np.testing.assert_allclose(scans[2].z, 3 * EXPECTED_Z)
    for rows, message in [("4,a\n", "subjects 1 to 3"), ("1,a\n2,a\n", "several rows")]:
        with pytest.raises(InputError, match=message):
            matrices.read_conn_scans(path, write_text("subject,participant\n" + rows))
    Path(path).write_bytes(Path(path).read_bytes()[:200])
    with pytest.raises(InputError, match="not a complete CONN result"):
        matrices.read_conn_scans(path, "unread.csv")


def correlate_runs(runs, estimator="pearson"):
    return np.tanh(
        timeseries.compute_connectivity(timeseries.concatenate_runs(runs), estimator, 30)[0]
    )


def test_real_time_series_match_numpy_correlations(real_data):
    paths = sorted((real_data / "resting_state" / "timeseries").iterdir())
    assert len(paths) == 37
    for path in paths:
        expected = np.corrcoef(np.loadtxt(path, delimiter=",", skiprows=1)[:, 2:].T)
        np.fill_diagonal(expected, np.nan)
        np.testing.assert_allclose(
            correlate_runs([read_run(path, ["globsig"])]), expected, atol=1e-12
        )


def test_time_series_are_not_shrunk_by_default_and_constant_regions_are_nan(write_text):
    rng = np.random.default_rng(1)
    series = pd.DataFrame(rng.normal(size=(50, 3)) + rng.normal(size=(50, 1)), columns=[*"ABC"])
    text = series.assign(flat=0.1, blank=np.nan).reindex(range(52)).to_csv(na_rep="n/a")
    run = read_run(write_text(text))
    r, expected = correlate_runs([run]), np.corrcoef(series.T)[0, 1]
    assert r[0, 1] == pytest.approx(expected) and np.isnan(r[3:]).all()
    assert correlate_runs([run], "ledoit_wolf")[0, 1] < expected - 0.02
    rescaled_run = (100 + 5 * run.iloc[:, ::-1]).rename(columns=str.swapcase)
    assert correlate_runs([run, rescaled_run])[0, 1] == pytest.approx(expected)
    z, metadata = timeseries.compute_connectivity(run[:10], "pearson", 30)
    assert np.isnan(z).all() and metadata["problem"] == "10 usable volumes, fewer than 30"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.1,0.2\n0.3,0.1\n0.2,0.5\n", "Add a row of region names"),
        ("A,B\n1,2\n3,\n2,5\n", "row 3, column 'B': has no finite value"),
        ("A,A (1),A\n1,2,3\n", "more than one region is named 'A .1.'"),
        ("time,A,B\n" + "".join(f"{i},{i % 3},{i % 5}\n" for i in range(20)), "'time'.*`ignore`"),
    ],
)
def test_invalid_time_series_raise_an_error_that_names_the_cause(write_text, text, message):
    with pytest.raises(InputError, match=message):
        read_run(write_text(text))


def test_two_files_of_one_participant_require_a_run_field(write_text, tmp_path):
    paths = [write_text(VALID_MATRIX, name) for name in ("007_1.csv", "007_2.csv")]
    actual = sources.find_scans(f"{tmp_path}/{{participant}}_{{run}}.csv", "timeseries")
    assert actual == [{"participant": "007", "session": "", "files": paths}]
    for suffix, kind in [("*.csv", "timeseries"), ("{run}.csv", "matrices")]:
        with pytest.raises(InputError, match="are both of '007'"):
            sources.find_scans(f"{tmp_path}/{{participant}}_{suffix}", kind)
    with pytest.raises(InputError, match="no file matches"):
        sources.find_scans(f"{tmp_path}/{{participant}}.tsv", "matrices")


def test_shipped_networks_match_the_atlas_region_names(real_data):
    atlas = next((real_data / "atlas").glob("Schaefer*")).read_text().splitlines()[::2]
    names = ["hippocampus", "default_mode", "hippocampus_default_mode"]
    definitions = {name: name for name in names} | {"patterns": ["hip-*", "*_Default?_*"]}
    table = networks.resolve_networks(definitions, atlas, NETWORKS_PATH)
    actual = table.groupby("network")["region"].agg(set)
    assert [len(actual[name]) for name in names] == [8, 37, 45]
    assert actual["patterns"] == actual["hippocampus_default_mode"]


def test_networks_are_sorted_into_blocks_and_a_misspelt_region_is_an_error():
    regions = ["7Networks_LH_Vis_1", "7Networks_LH_Cont_1", "7Networks_RH_Vis_1", "odd [1]"]
    definitions = {"all": ["*"], "custom": {"X": ["odd [1]", "*cont*"]}}
    table = networks.resolve_networks(definitions, regions, NETWORKS_PATH)
    assert table["label"].tolist() == ["LH 1", "RH 1", "LH 1", "odd [1]", "odd [1]", "Cont LH 1"]
    assert table["block"].tolist() == ["Vis", "Vis", "Cont", "", "X", "X"]
    with pytest.raises(InputError, match="no region matches 'Vis_3'"):
        networks.resolve_networks({"custom": ["*", "Vis_3"]}, regions, NETWORKS_PATH)


def join_test_tables(ids=("sub-01", "03", "04", "99"), measures=(), covariates=()):
    participant_table = pd.DataFrame(
        {
            "participant": ["01", "02", "03", "04"],
            "excluded": ["", "", "", "too few trials"],
            "Site": ["01", "02", "10", "01"],
            "score": ["1", "2", "", "4"],
            "typo": ["1", "2", "3o", "4"],
        }
    )
    behaviour = participant_table[["participant"]][:3].assign(session="", ldi=[0.1, 0.2, 0.3])
    scans = pd.DataFrame({"participant": ids, "session": "", "files": ids, "problem": ""})
    table = participants.join_scans(
        participant_table, behaviour, scans, ["ldi", *measures], covariates
    )
    return table.set_index("participant")


def test_scans_are_joined_by_id_and_unmatched_rows_have_a_reason():
    table = join_test_tables(measures=["score"], covariates=["site"])
    assert table["left_out"].to_dict() == {
        "01": "",
        "02": "no scan",
        "03": "",
        "04": "excluded: too few trials",
        "99": "no behaviour",
    }
    assert table.loc["03", ["scan", "measure: ldi", "lacks"]].tolist() == [1, 0.3, "score"]
    assert table.filter(like="covariate: site").loc["03"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": ["11", "12"]}, "No participant has both.*'01'.*'11'"),
        ({"ids": ["01", "sub-01"]}, "scans of one participant"),
        ({"measures": ["scroe"]}, "'scroe', but there are.*'score'"),
        ({"covariates": ["typo"]}, "'3o' where"),
    ],
)
def test_invalid_join_raises_an_error_that_names_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        join_test_tables(**arguments)
