"""Ranking and connectivity tables in a code page other than Windows-1252."""

import pytest

from ingest.writers import write_text
from recogflow.config.ranking import RankingStudyConfig
from recogflow.config.scans import ScanConfig
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.matrices import read_matrix_scans
from recogflow.connectivity.timeseries import read_timeseries
from recogflow.errors import InputError
from recogflow.models.ranking.counts import read_counts

CODE_PAGES = [("cp932", ["\u5f31\u3044", "\u5f37\u3044"]), ("cp1250", ["\u0161\u010d", "\u0159e"])]


@pytest.mark.parametrize(("encoding", "names"), CODE_PAGES)
def test_ranking_conditions_are_decoded(tmp_path, encoding, names):
    text = "participant,condition,first_correct,second_correct,both_wrong\n"
    text += f"a,{names[0]},30,10,20\na,{names[1]},40,10,10\n"
    path, keys = write_text(tmp_path / "counts.csv", text, encoding), {"name": "r"}
    table = read_counts(path, RankingStudyConfig.parse_keys(keys | {"encoding": encoding}))
    assert table["condition"].unique().tolist() == names
    keys |= {"factors": {"condition": {"levels": names}}}
    with pytest.raises(InputError, match="`encoding: "):
        read_counts(path, RankingStudyConfig.parse_keys(keys))


@pytest.mark.parametrize(("encoding", "names"), CODE_PAGES)
def test_region_names_are_decoded(tmp_path, encoding, names):
    config, (first, second) = ScanConfig.parse_keys({"encoding": encoding}), names
    text = f",{first},{second}\n{first},1,0.3\n{second},0.3,1\n"
    files = [str(write_text(tmp_path / "matrix.csv", text, encoding))]
    (scan,) = read_matrix_scans([{"participant": "a", "session": "", "files": files}], config)
    assert scan.regions == names
    text = f"{first},{second}\n0.1,0.5\n0.7,0.2\n0.3,0.9\n"
    path = write_text(tmp_path / "series.csv", text, encoding)
    assert list(read_timeseries(str(path), config, FileIndex()).runs[0]) == names
