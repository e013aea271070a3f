"""Read access to the tables of a finished run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from recogflow.config.analysis import AnalysisConfig
from recogflow.config.selections import Selection, resolve_selections
from recogflow.io.tables import combine_provenance, read_table
from recogflow.measures import Measure
from recogflow.models.lba.registry import create_model
from recogflow.models.ranking.definitions import MODELS as RANKING_MODELS
from recogflow.tasks import TASKS

WEAK_MARK = "†"
# Columns that hold users' labels, which stay text even where they look like numbers.
_TEXT_COLUMNS = [
    *("participant", "session", "group", "group_x", "group_y", "condition", "problem", "note"),
    *("excluded", "left_out", "printed", "preferred", "region_a", "region_b"),
    *("model", "baseline"),
]
_DESCRIPTIVE_LABELS = {"age": "Age", "n_presented": "Trials shown", "n_trials": "Trials kept"}


@dataclass(frozen=True)
class Part(Selection):
    """A ranking study, an MST study, a pool or a retest, each of which has a section."""

    @property
    def source(self) -> str:
        """The least real of its studies' sources."""
        return combine_provenance(self.sources)

    @property
    def anchor(self) -> str:
        """The id of its section."""
        return f"{self.kind}-{self.name}"

    @property
    def is_exploratory(self) -> bool:
        """Whether its statistics, apart from declared analyses, are exploratory."""
        return self.kind in ("mst", "pools")

    @property
    def primary_score(self) -> Measure:
        """The primary score of its task."""
        return TASKS[self.task].primary_score


class RunResults:
    """The files of one run, by their paths under ``directory``. Any other file there is ignored."""

    def __init__(self, directory: Path, paths: Iterable[str], config: AnalysisConfig) -> None:
        self.directory, self.config = directory, config
        self.studies = {study.name: study for study in config.mst}
        self.files = [Path(path).relative_to(directory).as_posix() for path in paths]
        self.parts = [
            Part("ranking", s.name, s.name, [], [s.source], [], "", "") for s in config.ranking
        ]
        for selections in resolve_selections(config):
            self.parts += [Part(**vars(selection)) for selection in selections.values()]
        self._tables: dict[str, pd.DataFrame] = {}

    def select_parts(self, *kinds: str) -> list[Part]:
        """Return the parts of these kinds: ranking, mst, pools or retests."""
        return [part for part in self.parts if part.kind in kinds]

    def match_files(self, pattern: str) -> list[str]:
        """Return the files that match a glob."""
        return [name for name in self.files if Path(name).full_match(pattern)]

    def read_table(self, name: str) -> pd.DataFrame:
        """Read one of the run's tables. The result is cached, so do not modify it."""
        if name not in self.files:
            raise KeyError(f"{name} is not an input of the report")
        if name not in self._tables:
            header = pd.read_csv(self.directory / name, sep="\t", nrows=0)
            text_columns = dict.fromkeys(header.columns.intersection(_TEXT_COLUMNS), str)
            self._tables[name] = read_table(self.directory / name, text_columns)
        return self._tables[name]

    def iterate_fits(self) -> Iterator[tuple[Part, str, pd.DataFrame]]:
        """Yield each MST study with each of its LBA models, and their fits.tsv."""
        for part in self.select_parts("mst"):
            for model in part.models:
                yield part, model, self.read_table(f"{part.directory}/lba/{model}/fits.tsv")

    def find_weak_parameters(self, part: Part, model: str) -> list[str]:
        """Return the parameters that are weakly identified in any of a part's studies."""
        paths = (f"mst/{study}/lba/{model}/identification.tsv" for study in part.study_names)
        table = pd.concat(map(self.read_table, paths))
        return list(table.loc[table["weakly_identified"].astype(bool), "parameter"].unique())

    def label_measures(self, part: Part, model: str = "", mark_weak: bool = True) -> dict[str, str]:
        """Return the label of each score of a part, and of each measure of ``model``."""
        measures: Sequence[Measure]
        if part.kind == "ranking":
            measures = [m for spec in RANKING_MODELS.values() for m in spec.measures.values()]
        else:
            task = TASKS[part.task]
            measures = [
                *task.scores.values(),
                *(create_model(model, task).measures.values() if model else []),
            ]
        # Arbitrary units say nothing beside a correlation or a median.
        labels = {m.name: m.label + (" (s)" if m.unit == "s" else "") for m in measures}
        weak = self.find_weak_parameters(part, model) if model and mark_weak else []
        return _DESCRIPTIVE_LABELS | labels | {name: f"{labels[name]} {WEAK_MARK}" for name in weak}
