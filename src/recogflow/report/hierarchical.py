"""Report a study's `hierarchical` models: findings, figures, tables, methods and warnings."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from recogflow.config.hierarchical import HierarchicalConfig
from recogflow.inference import limits
from recogflow.models.lba.definitions.stimulus import LAPSE_LATENT, StimulusModel
from recogflow.models.lba.registry import create_model
from recogflow.report.analysis_methods import describe_factors
from recogflow.report.elements import AnalysisReport, embed_figure
from recogflow.report.formatting import format_count, format_ids, format_list, format_number
from recogflow.report.hierarchical_findings import describe_effects, describe_limits
from recogflow.report.hierarchical_tables import format_comparison_table, format_hierarchical_tables
from recogflow.report.results import Part, RunResults
from recogflow.stats.hierarchical_view import HierarchicalView, read_hierarchical_view
from recogflow.tasks import TASKS


def _iterate_models(
    results: RunResults, part: Part
) -> Iterator[tuple[HierarchicalConfig, str, HierarchicalView]]:
    """Yield each hierarchical model of an MST study, with its directory and its results."""
    for model in results.studies[part.name].hierarchical if part.kind == "mst" else []:
        directory = f"{part.directory}/hierarchical/{model.name}"
        yield (
            model,
            directory,
            read_hierarchical_view(results.directory / directory, TASKS[part.task]),
        )


def report_hierarchical_models(results: RunResults, part: Part) -> Iterator[AnalysisReport]:
    """Yield the report of each hierarchical model, then that of their comparison."""
    for model, directory, view in _iterate_models(results, part):
        report = AnalysisReport(directory, f"Hierarchical model '{model.name}'")
        overrides = (f"{name} {formula}" for name, formula in model.formulas.items())
        report.formula = "; ".join([view.model.formula, *overrides])
        report.design = " ".join(_describe_model(part, model, view))
        report.methods = [*_describe_methods(), _describe_priors(results, model, view)]
        if view.fit.converged:
            report.findings, report.notes = describe_effects(view), list(describe_limits(view))
            report.tables = list(format_hierarchical_tables(view, directory))
            report.figures = [
                embed_figure(results.directory, file)
                for file in results.match_files(f"{directory}/figures/*.png")
                if len(view.tables[Path(file).stem])
            ]
        else:
            report.notes = [f"The hierarchical model '{model.name}' {_describe_failure(view)}"]
        yield report
    for file in results.match_files(f"{part.directory}/hierarchical/comparison.tsv"):
        if len(comparison := results.read_table(file)):
            report = AnalysisReport(
                f"{part.directory}/hierarchical", "Hierarchical models compared"
            )
            report.findings = {"Cross-validation": list(_describe_comparison(comparison))}
            report.tables = [format_comparison_table(comparison, file)]
            report.methods = [
                "Hierarchical models were compared by Pareto-smoothed leave-one-out "
                "cross-validation over answered trials (Vehtari et al., 2017)."
            ]
            report.notes = [
                "This compares predictions of further trials from the same participants, which "
                "say little about an effect between participants; for that, read its contrast."
            ]
            yield report


def check_hierarchical_models(results: RunResults) -> Iterator[tuple[str, str]]:
    """Yield the heading and the sentence of each warning."""
    for part in results.select_parts("mst"):
        for model, _, view in _iterate_models(results, part):
            label = f"{part.label}, '{model.name}'"
            if not view.fit.converged:
                yield (
                    "Hierarchical models that did not converge",
                    f"{label} {_describe_failure(view)}",
                )
            for reason, rows in view.tables["omitted"].groupby("reason", sort=False):
                ids = format_ids(rows, len(rows))
                yield "Left out of a hierarchical model", f"{label}, {reason}: {ids}."


def _describe_failure(view: HierarchicalView) -> str:
    return f"did not converge ({view.fit.problem}), and reports no effects. {view.fit.advice}"


def _describe_comparison(comparison: pd.DataFrame) -> Iterator[str]:
    for row in comparison.itertuples():
        verdict = (
            f"'{row.preferred}' predicted better"
            if row.preferred
            else "neither clearly predicted better"
        )
        unreliable = f" The estimate is unreliable for {row.n_high_k:,} of them." * bool(
            row.n_high_k
        )
        yield (
            f"Of '{row.model}' and '{row.baseline}', {verdict}: the first minus the second was "
            f"{format_number(row.elpd_difference, 1)} nats (SE {format_number(row.se, 1)}) over "
            f"{format_count(row.n_trials, 'trial')}.{unreliable}"
        )


def _describe_model(
    part: Part, config: HierarchicalConfig, view: HierarchicalView
) -> Iterator[str]:
    """Yield the sentences of Methods about one model's design and sampling."""
    fit, overrides = view.fit, [f"{name} as {text}" for name, text in config.formulas.items()]
    default = f"every {'other ' * bool(overrides)}parameter as {view.model.formula}"
    yield (
        f"In {part.label}, the hierarchical model '{config.name}' fitted the {config.model} LBA "
        f"to {format_count(fit.n_trials, 'trial')} of {format_count(fit.n_participants)}, and "
        f"modelled {format_list([*overrides, default])}."
    )
    yield from describe_factors(list(view.factors.values()), view.covariates)
    if view.model.has_lapses:
        prior = (
            f"Normal({LAPSE_LATENT.mean:g}, {LAPSE_LATENT.sd:g}), and its SD between participants "
            f"was held near {LAPSE_LATENT.assumed_sd:g}"
        )
        yield f"A miss was a race censored at the deadline, or a lapse with mean logit {prior}."
    elif view.model.has_deadline:
        yield "A miss was a race censored at the deadline; the lapse rate was fixed at 0."
    else:
        yield "The likelihood was conditional on a response between the RT cuts."
    yield (
        f"It {'converged' if fit.converged else 'did not converge'} in {fit.n_draws:,} draws "
        f"(largest R-hat {fit.max_rhat:.3f}, smallest bulk ESS {fit.min_ess_bulk:,.0f}, "
        f"{format_count(fit.divergences, 'divergence')})."
    )


def _describe_priors(
    results: RunResults, config: HierarchicalConfig, view: HierarchicalView
) -> str:
    priors = getattr(results.config.lba.priors, config.model).dump_keys()
    model = create_model(config.model, view.task, priors)
    assert isinstance(model, StimulusModel)
    subject = f"In the hierarchical {config.model} model, the population means had these priors."
    return f"{subject} {model.describe_latent_priors()}"


def _describe_methods() -> Iterator[str]:
    yield (
        "In the hierarchical linear ballistic accumulator (LBA; Brown & Heathcote, 2008), with "
        "drift SD 1, the participants' parameters were multivariate normal on an unconstrained "
        "scale, and within-participant effects varied independently between participants. "
        "With s the SD of a "
        "population mean's prior, a difference between two levels or over two SDs of a covariate "
        "was Normal(0, s/2), SDs were half-normal with scale s/2, and correlations were LKJ(2) "
        "(Lewandowski et al., 2009). The joint posterior was sampled in Stan (Carpenter et al., "
        "2017) with four chains, on a quadrature rule for the likelihood that was checked against "
        f"the exact one on every draw. Convergence required R-hat < {limits.MAX_RHAT} and "
        f"effective sample sizes of at least {limits.MIN_ESS} for the population's parameters "
        f"(Vehtari et al., 2021), R-hat < {limits.MAX_PARTICIPANT_RHAT} for the participants', "
        f"and at most {limits.MAX_DIVERGENT:.1%} divergent draws. Effects are "
        "differences between population means in natural units. In each draw, an effect on an "
        "implied score was divided among the blocks of parameters by Shapley values (Shapley, "
        "1953). An effect was marked as sensitive to the prior if its power-scaling diagnostic "
        f"exceeded {limits.HIGH_PRIOR_SENSITIVITY} (Kallioinen et al., 2024). Pooled estimates are "
        "not independent, and entered no test across participants: any such test of parameters, "
        "connectivity included, used the fits to single participants."
    )
