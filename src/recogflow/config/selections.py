"""The studies, pools and retests of a config, each as the visits that are analysed together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from recogflow.config.analysis import AnalysisConfig
from recogflow.config.base import create_config_error
from recogflow.config.statistics import SessionReference


class Visit(TypedDict):
    """A study and one of its sessions, or all of them if ``session`` is None."""

    study: str
    session: str | None


@dataclass(frozen=True)
class Selection:
    """A study, a pool or a retest.

    Attributes
    ----------
    kind
        Its key in the config, and its directory under the results: mst, pools or retests.
    sources
        The provenance of each visit.
    models
        The LBA models that all of its studies are fitted with.
    task
        The name of its studies' `TaskSpec`.
    published_models
        Those of ``models`` for which all of its studies keep the paper's procedure.
    has_published_scores
        Whether any of its studies is scored as published.
    has_rts
        Whether any of its studies has RTs.
    levels
        The declared levels of ``group`` and of ``session``, in order, over all of its studies.
    """

    kind: str
    name: str
    label: str
    visits: list[Visit]
    sources: list[str]
    models: list[str]
    task: str
    note: str
    published_models: list[str] = field(default_factory=list)
    has_published_scores: bool = False
    has_rts: bool = True
    levels: dict[str, list[str]] = field(default_factory=dict)

    @property
    def directory(self) -> str:
        """Its path under the results."""
        return f"{self.kind}/{self.name}"

    @property
    def study_names(self) -> list[str]:
        """The study of each visit."""
        return [visit["study"] for visit in self.visits]


def resolve_selections(config: AnalysisConfig) -> tuple[dict[str, Selection], dict[str, Selection]]:
    """Return the studies and pools by name, and the retests by name.

    Raises an `InputError` if a pool or retest names an unknown study, or counts anyone twice.
    """
    if problems := list(_find_problems(config)):
        raise create_config_error(problems)
    studies = {study.name: study for study in config.mst}

    def create_selection(
        kind: str, name: str, label: str | None, visits: list[Visit], note: str = ""
    ) -> Selection:
        members = [studies[visit["study"]] for visit in visits]
        models = [m for m in members[0].models if all(m in study.models for study in members)]
        sources: list[str] = [study.source for study in members]
        published = [m for m in models if all(study.is_as_published(m) for study in members)]
        procedure = published, any(study.as_published for study in members)
        has_rts = any(study.has_rts for study in members)
        task, label = members[0].task, label or name
        levels = {
            "group": [level for study in members for level in study.group_levels["levels"]],
            "session": [level for study in members for level in study.session_levels["levels"]],
        }
        return Selection(
            kind, name, label, visits, sources, models, task, note, *procedure, has_rts, levels
        )

    samples = [
        *(create_selection("mst", s.name, s.label, _to_visits([s.name])) for s in config.mst),
        *(create_selection("pools", p.name, p.label, _to_visits(p.studies)) for p in config.pools),
    ]
    retests = [
        create_selection("retests", r.name, r.label, _to_visits([r.first, r.second]), r.note)
        for r in config.retests
    ]
    return {sample.name: sample for sample in samples}, {retest.name: retest for retest in retests}


def _to_visits(references: Sequence[str | SessionReference]) -> list[Visit]:
    return [
        Visit(study=reference, session=None)
        if isinstance(reference, str)
        else Visit(study=reference.study, session=str(reference.session))
        for reference in references
    ]


def _find_problems(config: AnalysisConfig) -> Iterator[str]:
    studies = [study.name for study in config.mst]
    pools = [(pool.name, _to_visits(pool.studies)) for pool in config.pools]
    retests = [(r.name, _to_visits([r.first, r.second])) for r in config.retests]
    retested_pairs = [{visit["study"] for visit in visits} for _, visits in retests]
    for kind, entries in {"pools": pools, "retests": retests}.items():
        used_names = {name.lower() for name in studies if kind == "pools"}
        for name, visits in entries:
            prefix = f"{kind}: {name}:"
            if name.lower() in used_names:
                yield f"{prefix} that name is already in use; give it its own."
            used_names.add(name.lower())
            members = [visit["study"] for visit in visits]
            for study in (member for member in members if member not in studies):
                yield f"{prefix} no study is named '{study}'; the studies are {', '.join(studies)}."
            tasks = {study.name: study.task for study in config.mst if study.name in members}
            if len(set(tasks.values())) > 1:
                details = ", ".join(f"'{study}' has `task: {t}`" for study, t in tasks.items())
                yield (
                    f"{prefix} scores of different tasks cannot be combined ({details}); "
                    "list studies of one task."
                )
            if kind == "retests" and visits[0] == visits[1]:
                yield f"{prefix} first and second are the same visit."
            if kind == "pools" and len(set(members)) < len(members):
                yield f"{prefix} a study is listed twice, so its people would count twice."
            if kind == "pools" and any(len(pair & set(members)) == 2 for pair in retested_pairs):
                yield f"{prefix} it holds both visits of a retest, so its people would count twice."
