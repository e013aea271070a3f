"""A methods section, generated from the config and the tables of a run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

import recogflow
from recogflow.config.connectivity import ConnectivityConfig
from recogflow.inference import limits
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS, read_trials
from recogflow.models.lba.registry import create_model
from recogflow.models.ranking.intervals import CONFIDENCE_LEVEL
from recogflow.report.elements import AnalysisReport
from recogflow.report.exclusion_methods import describe_exclusions
from recogflow.report.formatting import format_count, format_list
from recogflow.report.imaging_methods import describe_scans
from recogflow.report.results import Part, RunResults
from recogflow.scoring.cleaning import DEFAULT_MAX_RT
from recogflow.stats.bootstrap import RESAMPLE_COUNT
from recogflow.tasks import OLD_NEW, TASKS


def describe_methods(results: RunResults, analyses: Sequence[AnalysisReport]) -> dict[str, str]:
    """Return a paragraph under each heading that applies to this run."""
    sentences = {
        "Software": _describe_software(results),
        "Ranking models": _describe_ranking(results),
        "Trials and scores": _describe_scoring(results),
        "Exclusions": describe_exclusions(results),
        "Design": (analysis.design for analysis in analyses if analysis.design),
        "Analyses": iter(dict.fromkeys(text for analysis in analyses for text in analysis.methods)),
        "Response-time models": _describe_lba(results),
        "Exploratory statistics": _describe_statistics(results),
        "Connectivity": _describe_connectivity(results),
    }
    return {heading: text for heading, parts in sentences.items() if (text := " ".join(parts))}


def _describe_software(results: RunResults) -> Iterator[str]:
    yield (
        f"Analyses used recogflow {recogflow.__version__}, a Snakemake workflow (Mölder et al., "
        f"2021), with the random seed {results.config.seed}."
    )
    for source in ("simulated", "reconstructed"):
        if labels := [
            p.label for p in results.select_parts("ranking", "mst") if p.source == source
        ]:
            yield f"The data of {format_list(labels)} were {source}."


def _describe_ranking(results: RunResults) -> Iterator[str]:
    if not (parts := results.select_parts("ranking")):
        return
    for part in parts:
        counts = results.read_table(f"{part.directory}/counts.tsv")
        tasks = counts[["n_alternatives", "choices"]].drop_duplicates().itertuples(index=False)
        ranks = [f"{format_count(choices, 'rank')} of {n} alternatives" for n, choices in tasks]
        has_single_trials = counts[["single_correct", "single_wrong"]].to_numpy().any()
        suffix = ", together with single-choice trials" if has_single_trials else ""
        yield f"In {part.label} we modelled {format_list(ranks)}{suffix}."
    fits = pd.concat(results.read_table(f"{part.directory}/fits.tsv") for part in parts)
    methods = {
        "summed over every possible data set": fits["nml_method"].eq("exact").any(),
        "estimated by importance sampling": fits["nml_method"].ne("exact").any(),
    }
    yield (
        f"The recognition models {format_list(fits['model'].unique())} (see Kellen & Klauer, 2011) "
        "were fitted by maximum likelihood to each condition's pooled counts and, where there were "
        f"any, to each participant's, with {CONFIDENCE_LEVEL:.0%} profile-likelihood intervals. "
        "They were compared by normalized maximum likelihood (Myung et al., 2006), as G² + 2 ln S. "
        f"S was {' or, for the larger designs, '.join(filter(methods.get, methods))}."
    )


def _merge_descriptions(descriptions: Iterable[tuple[Part, str]]) -> Iterator[str]:
    """Yield one sentence for each set of studies that have the same description."""
    labels = defaultdict(list)
    for part, description in descriptions:
        labels[description].append(part.label)
    return (f"In {format_list(studies)}, {text}." for text, studies in labels.items())


def _describe_cleaning(results: RunResults, part: Part) -> str:
    study = results.studies[part.name]
    deadlines = read_trials(results.directory / part.directory / "trials.tsv")["deadline"].unique()
    times = " or ".join(sorted(f"{time:g} s" for time in deadlines if pd.notna(time)))
    max_rt = study.max_rt or (DEFAULT_MAX_RT if pd.isna(deadlines).any() else None)
    flags = " or ".join(flag.replace("_", " ") for flag in study.flags.exclude)
    is_dropped = study.max_rt or study.as_published
    deadline = f"the response deadline was {times}; " if times else ""
    sessions = f"participants with fewer than {study.min_trials} trials left"
    sessions += f" or flagged for {flags}" if flags else ""
    if not study.has_rts:
        return f"{deadline}response times were not available; we dropped misses, and {sessions}"
    return (
        deadline
        + f"we dropped responses faster than {study.min_rt:g} s"
        + (f" or slower than {max_rt:g} s" if max_rt and is_dropped else "")
        + (" (as published)" if study.as_published else "")
        + f", and {sessions}"
        + (
            f"; responses slower than {max_rt:g} s count in choice scores only"
            if max_rt and not is_dropped
            else ""
        )
    )


def _describe_scoring(results: RunResults) -> Iterator[str]:
    if not (parts := results.select_parts("mst")):
        return
    yield from _merge_descriptions((part, _describe_cleaning(results, part)) for part in parts)
    sizes = []
    for part in parts:
        is_included = results.read_table(f"{part.directory}/people.tsv")["excluded"].eq("")
        sizes.append(f"{is_included.sum()} of {format_count(len(is_included))} in {part.label}")
    scores = dict.fromkeys(score for part in parts for score in TASKS[part.task].main_scores)
    definitions = format_list(f"{score.label} = {score.formula}" for score in scores)
    yield f"We analysed {format_list(sizes)}. Over kept trials, {definitions}."
    if labels := [part.label for part in parts if part.task == OLD_NEW.name]:
        yield f"In {format_list(labels)}, the only responses were old and new."
    yield (
        "For d\u2032 and the criterion, which is that of repeats and foils, rates of 0 and 1 were "
        "replaced by 0.5/n and (n − 0.5)/n."
    )


def _describe_truncation(results: RunResults, part: Part, fits: pd.DataFrame) -> str:
    """Describe the fits whose ``latest`` RT is an observed limit, and not a declared one."""
    trials = read_trials(results.directory / part.directory / "trials.tsv")
    deadline = fits[SESSION_KEY_COLUMNS].join(
        trials[trials["excluded"] == ""].groupby(SESSION_KEY_COLUMNS)["deadline"].first(),
        SESSION_KEY_COLUMNS,
    )["deadline"]
    max_rt = results.studies[part.name].max_rt
    declared = deadline.clip(upper=max_rt).fillna(max_rt or DEFAULT_MAX_RT)
    fits = fits.reindex(columns=["latest", "censored", "as_published"])
    is_truncated = fits["censored"].eq(False) & (deadline.notna() | (fits["latest"] < declared))
    if (times := fits["latest"][is_truncated & fits["as_published"].ne(True)]).empty:
        return ""
    limit = " to ".join(f"{time:g}" for time in sorted({times.min(), times.max()}))
    return (
        f"response times ended abruptly at {limit} s in {len(times):,} of "
        f"{format_count(len(fits), 'session')}, with no misses to explain it, so their likelihood "
        "was conditional on a response by that time"
    )


def _describe_lba(results: RunResults) -> Iterator[str]:
    if not (fitted := list(results.iterate_fits())):
        return
    yield (
        "Each participant's choices and response times were fitted with a linear ballistic "
        "accumulator (Brown & Heathcote, 2008), with one accumulator a response and drift SD 1."
    )
    variants: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for part, name, _ in fitted:
        variants[name, part.task, results.studies[part.name].is_as_published(name)] += [part.label]
    for (name, task, as_published), labels in variants.items():
        priors = getattr(results.config.lba.priors, name).dump_keys()
        spec = create_model(name, TASKS[task], priors, as_published)
        yield f"The {name} model was fitted to {format_list(labels)}. {spec.describe_priors()}"
    truncations = {
        p.name: (p, t) for p, _, f in fitted if (t := _describe_truncation(results, p, f))
    }
    yield from _merge_descriptions(truncations.values())
    fits = pd.concat(table for _, _, table in fitted)
    draws = fits.reindex(columns=["n_draws"])["n_draws"].dropna()
    draw_counts = (
        " to ".join(f"{n:,.0f}" for n in sorted({draws.min(), draws.max()})) if len(draws) else 0
    )
    failures = (
        "" if fits["converged"].all() else "; the rest were left out of analyses of parameters"
    )
    yield (
        f"Posteriors were sampled in Stan (Carpenter et al., 2017), with {draw_counts} draws a fit "
        "from four chains. The likelihood was evaluated on a quadrature rule for each "
        f"participant's response times where that stayed within {limits.MAX_ERROR} nats of the "
        f"exact log likelihood on every draw (SD at most {limits.MAX_ERROR_SD}), and exactly "
        f"otherwise. A fit had converged at R-hat < {limits.MAX_RHAT} and bulk and tail effective "
        f"sample sizes of at least {limits.MIN_ESS} on every parameter (Vehtari et al., 2021), "
        f"with at most {limits.MAX_DIVERGENT:.1%} divergent draws; otherwise it was sampled longer "
        f"or with smaller steps. Of {format_count(len(fits), 'fit')}, {fits['converged'].sum():,} "
        f"converged{failures}. A parameter was called weakly identified if, for more than "
        f"{limits.WEAK_SHARE:.0%} of a study's fits, the data removed less than "
        f"{limits.WEAK_CONTRACTION:.0%} of its prior variance."
    )
    if results.match_files("mst/*/lba/comparison.tsv"):
        yield (
            "Models were compared on answered trials by Pareto-smoothed leave-one-out "
            "cross-validation (Vehtari et al., 2017)."
        )


def _describe_statistics(results: RunResults) -> Iterator[str]:
    if scores := dict.fromkeys(part.primary_score.label for part, _, _ in results.iterate_fits()):
        yield (
            f"Posterior means were correlated with {format_list(scores)} by Kendall's τ-b, "
            "corrected over parameters (Holm, 1979). Differences between correlations have 95% "
            f"percentile intervals from {RESAMPLE_COUNT:,} resamples of participants."
        )
        yield from _describe_halves(results)
    if any(
        len(results.read_table(n)) for n in results.match_files("*/*/statistics/group_tests.tsv")
    ):
        yield "Groups were compared by two-sided Wilcoxon rank-sum tests, corrected (Holm, 1979)."
    for part in results.select_parts("pools"):
        yield f"{part.label} pools the participants of {format_count(len(part.sources), 'sample')}."
    if results.select_parts("retests"):
        yield (
            "Stability across visits was measured by Kendall's τ-b, and by single-measure "
            "intraclass correlations for consistency and agreement (McGraw & Wong, 1996)."
        )


def _describe_halves(results: RunResults) -> Iterator[str]:
    parts = results.select_parts("mst", "pools")
    if any(part.models != part.published_models for part in parts):
        yield (
            "So that shared noise could not cause a correlation, each participant's trials were "
            "split at random into halves, balanced by stimulus type and lure bin. Posterior means "
            "from one half were related to the score from the other, and the two directions' τ "
            "were averaged and tested with a variance that allows for their dependence. Halving "
            "the trials attenuates τ."
        )
    for model in dict.fromkeys(model for part in parts for model in part.published_models):
        labels = [part.label for part in parts if model in part.published_models]
        yield (
            f"For the {model} model in {format_list(labels)}, the correlations were computed as "
            "published, with both sides from the same trials; shared noise can inflate them."
        )


def _describe_connectivity(results: RunResults) -> Iterator[str]:
    descriptions = [
        (part, _describe_edges(connectivity))
        for part in results.select_parts("mst")
        if (connectivity := results.studies[part.name].connectivity)
    ]
    yield from _merge_descriptions(descriptions)
    yield from _merge_descriptions(
        (part, text) for part, _ in descriptions if (text := _describe_scans(results, part))
    )
    if descriptions:
        yield "The false discovery rate was controlled in each table (Benjamini & Hochberg, 1995)."
    if any(part.models for part, _ in descriptions):
        yield (
            "An edge's correlations with two measures were compared by Williams' t (Williams, "
            "1959), and called different at q < .05 if permutations rarely gave so small a q."
        )


def _describe_scans(results: RunResults, part: Part) -> str:
    if (connectivity := results.studies[part.name].connectivity) and connectivity.simulate:
        return ""
    directory = f"{part.directory}/connectivity"
    runs = next(map(results.read_table, results.match_files(f"{directory}/runs.tsv")), None)
    return "; ".join(describe_scans(results.read_table(f"{directory}/scans.tsv"), runs))


def _describe_edges(config: ConnectivityConfig) -> str:
    estimator = {"pearson": "Pearson", "ledoit_wolf": "Ledoit-Wolf"}[config.estimator]
    origins = {
        "matrices": "were read from each participant's matrix",
        "conn": "were read from CONN's results",
        "timeseries": f"were {estimator} correlations of regional time series",
        "bold": f"were {estimator} correlations of regional means of BOLD scans, after nilearn's "
        f"confound strategies {format_list(config.confounds.strategy)}",
    }
    origin, count = (
        "were simulated" if config.simulate else origins[config.kind],
        config.permutations,
    )
    return (
        f"edges {origin}, and their Fisher z was correlated with each measure by Pearson's r"
        + (f", partialling out {format_list(config.covariates)}" if config.covariates else "")
        + (f", with family-wise p-values from {count:,} permutations" if count else "")
    )
