"""Scans are joined to behaviour by id."""

import pandas as pd
import pytest

from recogflow.connectivity.participants import join_scans


@pytest.mark.parametrize(
    ("scan_ids", "joins_similar_ids", "expected"),
    [
        (["10", "02", "01"], True, [2, 1, 0]),
        (["10", "02", "01"], False, [-1, -1, 0]),
        (["10", "01", "1"], True, [2, -1, 0]),
        (["10", "01", "001"], True, [-1, -1, 0]),
    ],
)
def test_zero_padded_scan_ids_join_only_where_unambiguous(scan_ids, joins_similar_ids, expected):
    participants = pd.DataFrame({"participant": ["1", "2", "10"], "excluded": ""})
    behaviour = participants[["participant"]].assign(session="", ldi=[0.1, 0.2, 0.3])
    scans = pd.DataFrame({"participant": scan_ids, "session": "", "files": scan_ids, "problem": ""})
    joined = join_scans(participants, behaviour, scans, ["ldi"], [], [], joins_similar_ids)
    assert joined["scan"].head(3).fillna(-1).tolist() == expected
