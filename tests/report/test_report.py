"""The report, on edge-case configs."""

import hashlib
import html
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from recogflow.io.tables import write_table
from recogflow.papers.config import load_config
from recogflow.papers.sections import build_scorecard_sections
from recogflow.report.caveats import check_identification
from recogflow.report.findings import describe_correlations
from recogflow.report.results import RunResults
from recogflow.report.sections import build_blocks

ID = "<script>alert(1)</script>"
LABEL = "<i>Mine</i> & {yours}"
CONFIG = {
    "seed": 4711,
    "mst": [
        {"name": "one", "label": LABEL, "trials": "one.csv", "models": ["paper"], "min_rt": 0.25},
        {"name": "scored", "simulate": {"like": "e1", "people": 2}, "models": []},
    ],
    # Far too few draws to converge.
    "lba": {
        "sampling": {"draws": 20, "max_attempts": 1},
        "priors": {"paper": {"ndt_mean": 0.45}},
    },
}


class Page(HTMLParser):
    def __init__(self, directory):
        super().__init__()
        self.tags = []
        self.source = (directory / "results/report.html").read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def get_section_text(self, name):
        markup = re.search(rf'<section id="{name}".*?</section>', self.source, re.S)[0]
        return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory, run_workflow):
    directory = tmp_path_factory.mktemp("report")
    pd.DataFrame(
        {
            "participant": ID,
            "stimulus": ["repeat"] * 20 + ["lure"] * 20 + ["foil"] * 20,
            "response": ["old"] * 25 + ["similar"] * 17 + ["new"] * 18,
            "rt": 0.5 + np.random.default_rng(1).lognormal(-0.5, 0.5, 60),
        }
    ).to_csv(directory / "one.csv", index=False)
    return directory, run_workflow(directory, CONFIG).stdout, Page(directory)


def test_run_ends_by_naming_failed_fits_and_the_report(finished_run):
    directory, stdout, _ = finished_run
    failed, last = stdout.splitlines()[-2:]
    assert failed.startswith("Not converged in one") and ID in failed
    assert last == f"The report is {directory}/results/report.html"


def test_page_embeds_every_figure_and_needs_no_other_file(finished_run):
    directory, _, page = finished_run
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    # Both default analyses are skipped, so their figures are placeholders.
    assert len(sources) == len(list(directory.glob("results/**/*.png"))) - 2
    assert all(source.startswith("data:image/") for source in sources)
    ids = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    links = [attributes["href"] for _, attributes in page.tags if "href" in attributes]
    assert all(link in ids or (directory / "results" / link).exists() for link in links)


def test_user_text_is_escaped(finished_run):
    page = finished_run[2]
    assert not {"script", "i", "link"} & {tag for tag, _ in page.tags}
    assert LABEL in page.get_section_text("findings")


def test_page_opens_with_findings_and_warnings(finished_run):
    page = finished_run[2]
    assert page.source.index('id="findings"') < page.source.index("<img")
    # 15 of 20 lures and 2 of 20 foils were called similar.
    assert "1 participant: median LDI 0.65" in page.get_section_text("findings")
    declared, exploratory = page.get_section_text("findings").split("Exploratory findings")
    assert "skipped: the study has no factors" in declared and "median LDI" in exploratory
    assert 'id="banavar' not in page.source
    warnings = page.get_section_text("warnings")
    assert f"paper model, 1 of 1: {ID}" in warnings
    assert re.search(r"Simulated data\s+scored", warnings)


def test_methods_describe_this_run(finished_run):
    methods = finished_run[2].get_section_text("methods")
    for fact in ("seed 4711", "faster than 0.25 s", "Normal(0.45, 0.5)", "Of 1 fit, 0 converged"):
        assert fact in methods
    text, references = methods.split("References")
    cited = re.findall(r"(\w+)(?: & \w+| et al\.)?, (\d{4})", text)
    assert len(cited) > 4 and "Kellen" not in methods and "stimulus model" not in methods
    for author, year in cited:
        assert re.search(rf"{author}[^(]*\({year}\)", references)


def test_provenance_has_the_input_checksums(finished_run):
    directory, _, page = finished_run
    assert hashlib.sha256((directory / "one.csv").read_bytes()).hexdigest() in page.source


def test_warnings_name_published_procedures_and_suspected_codes(tmp_path, run_workflow):
    study = {"name": "lab", "trials": "trials.csv", "participants": "people.csv", "models": []}
    rng, ids = np.random.default_rng(1), [f"p{index}" for index in range(12)]
    trials = {
        "participant": np.repeat(ids, 30),
        "stimulus": ["repeat", "lure", "foil"] * 120,
        "response": ["old", "similar", "new"] * 120,
        "rt": rng.lognormal(0, 0.3, 360),
    }
    pd.DataFrame(trials).to_csv(tmp_path / "trials.csv", index=False)
    participants = {"participant": ids, "moca": [*rng.integers(22, 31, 11), 999]}
    pd.DataFrame(participants).to_csv(tmp_path / "people.csv", index=False)
    run_workflow(tmp_path, {"mst": [study | {"as_published": True}]})
    warnings = Page(tmp_path).get_section_text("warnings")
    assert re.search(r"As published.*\s+lab:", warnings)
    assert re.search(r"Suspected missing-value codes.*\s+lab:.*'moca'.*999", warnings)
    summary = pd.read_csv(tmp_path / "results/mst/lab/statistics/summary.tsv", sep="\t")
    assert summary["as_published"].all()


def test_ranking_study_alone_has_a_report(tmp_path, run_workflow):
    # With a third of first choices right and the rest at chance, 1HTM fits exactly.
    header = "participant,first_correct,second_correct,both_wrong"
    (tmp_path / "counts.csv").write_text(f"{header}\n1,30,10,20\n")
    run_workflow(tmp_path, {"ranking": [{"name": "lab", "counts": "counts.csv"}]})
    page = Page(tmp_path)
    assert "NML prefers 1HTM" in page.get_section_text("findings")
    assert "None." in page.get_section_text("warnings")
    assert "Stan" not in page.get_section_text("methods")
    assert not list(tmp_path.glob("results/*/kellen2011")) and 'id="kellen2011"' not in page.source


def create_results(directory, files):
    for name, columns in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        write_table(pd.DataFrame(columns), directory / name)
    config = load_config(
        {"mst": [{"name": "a", "label": "A", "trials": "a.csv", "models": ["paper"]}]}
    )
    return RunResults(directory, [directory / name for name in files], config)


def test_weak_parameter_is_marked_wherever_it_is_named(tmp_path):
    common_columns = {"parameter": ["ndt", "boundary"], "n": 30, "source": "real"}
    weak = {"weakly_identified": [True, False], "contraction_median": 0.5, "share_weak": 0.5}
    tests = {"session": "", "group": "all", "tau": 0.5, "p": 0.001, "p_holm": 0.002, "note": ""}
    tests |= {"method": "crossed halves", "tau_same_trials": 0.6, "as_published": False}
    files = {
        "mst/a/lba/paper/identification.tsv": common_columns | weak,
        "mst/a/lba/paper/ldi_correlations.tsv": common_columns | tests,
    }
    results = create_results(tmp_path, files)
    (part,) = results.parts
    (sentence,) = describe_correlations(results, part)
    assert "time (s) † (τ = 0.50) and Boundary (τ" in sentence
    assert [text for _, text in check_identification(results)] == [
        "A, paper model: Non-decision time (s)."
    ]
    tables = [table for block in build_blocks(results, part) for table in block.tables]
    assert [["†" in "".join(row) for row in table.rows] for table in tables] == [[True, False]] * 2


def test_scorecard_counts_statuses_and_keeps_printed_digits(tmp_path):
    scorecard = {
        "paper": "kellen2011",
        "item": list("abcd"),
        "printed": ["0.50", "2.858", "1.0", "3"],
        "computed": [0.5, 2.931, 1.0, None],
        "status": ["matches", "differs", "needs data", "needs data"],
        "source": ["real", "real", "simulated", "none"],
        "tolerance": "",
        "note": "",
    }
    files = {"reproduction.tsv": scorecard, "reproduction_tally.tsv": {"paper": ["kellen2011"]}}
    (section,) = build_scorecard_sections(create_results(tmp_path, files))
    assert "4 printed numbers, 1 match, 1 differ and 2 need data" in section.findings[0]
    assert [table.rows[0][1:3] for table in section.blocks[0].tables[1:3]] == [
        ["2.858", "2.931"],
        ["0.50", "0.5"],
    ]
