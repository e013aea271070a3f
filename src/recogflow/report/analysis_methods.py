"""The sentences of the methods section about a study's design and its analyses of scores."""

from collections.abc import Iterable, Iterator, Sequence

from recogflow.measures import lowercase_label
from recogflow.report.formatting import format_list
from recogflow.scoring.trial_levels import Factor
from recogflow.stats.analysis_views import OutcomeView

_TERM_TESTS = {
    "anova_type": "an ANOVA-type statistic with corrected degrees of freedom (Huynh & Feldt, 1976)",
    "htz": "the HTZ approximation to Hotelling's T² (Pustejovsky & Tipton, 2018)",
}


def describe_analysis(
    study: str, name: str, views: Sequence[OutcomeView], factors: Sequence[Factor]
) -> str:
    """Describe the outcomes, the formula and the variables of one analysis."""
    summary, outcomes = views[0].summary, format_list(lowercase_label(view.label) for view in views)
    subject = f"the analysis '{name}'" if summary.is_declared else "the default analysis"
    text = f"In {study}, {subject} modelled {outcomes} as {summary.formula}."
    return " ".join([text, *describe_factors(factors, views[0].covariates)])


def describe_factors(factors: Sequence[Factor], covariates: Iterable[str]) -> Iterator[str]:
    """Yield a sentence about the factors and one about the covariates, if there are any."""
    if factors:
        subject = "factors were" if len(factors) > 1 else "factor was"
        yield f"The {subject} {format_list(map(_describe_factor, factors))}."
    if names := format_list(covariates):
        yield f"We centred {names} on the participants' mean."


def _describe_factor(factor: Factor) -> str:
    kind = "within" if factor.is_within else "between"
    shared = format_list(f"{stimulus}s" for stimulus in factor.shared_stimuli)
    details = [
        f"{kind} participants: {', '.join(factor.levels)}",
        f"the same {shared} counted at every level" if shared else "",
        {
            True: "most items occurred at several levels",
            False: "items were not counterbalanced",
            None: "",
        }[factor.is_counterbalanced],
    ]
    return f"{factor.name} ({'; '.join(filter(None, details))})"


def describe_tests(views: Sequence[OutcomeView]) -> Iterator[str]:
    """Yield sentences about estimation and testing. Those that analyses share are merged."""
    yield (
        "Scores were computed for each participant and cell, and fitted by least squares with sum "
        "contrasts. Participants who lacked a cell stayed in."
    )
    if any(view.summary.model for view in views):
        yield "A parameter's values were the posterior means of the converged individual fits."
    yield (
        "Standard errors were cluster-robust by participant, with the CR2 correction and "
        "Satterthwaite's degrees of freedom (Pustejovsky & Tipton, 2018), and so assume neither "
        "equal variances nor sphericity. Tests were of type III and two-sided, at α = .05."
    )
    tests = (row.test for view in views for row in view.terms.itertuples() if row.df_term > 1)
    for test in filter(None, dict.fromkeys(tests)):
        yield f"Terms with several degrees of freedom were tested with {_TERM_TESTS[test]}."
    yield (
        "Each term's p-values were corrected across the outcomes, and each factor's contrasts "
        "within an outcome (Holm, 1979); the 95% confidence intervals are not corrected. Marginal "
        "means weight the other factors' levels equally. Effect sizes are partial η², and Cohen's "
        "d in the residual SD of the cell scores."
    )
