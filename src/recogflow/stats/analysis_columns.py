"""The tables of an analysis, under analyses/<name>/. Intervals are 95%."""

ETA_SQUARED, COHENS_D = "partial eta squared", "Cohen's d"

# summary.tsv: a row for each outcome. `skipped` is the reason why a default analysis has no result.
# `n_left_out` counts included participants without the outcome, a level or a covariate, and
# `n_incomplete` the analysed ones who lack a cell. `model` is empty for a score.
SUMMARY_COLUMNS: dict[str, type] = dict.fromkeys(["outcome", "label", "unit", "model"], str)
SUMMARY_COLUMNS |= {"formula": str, "is_declared": bool, "n": int, "n_left_out": int}
SUMMARY_COLUMNS |= {"n_incomplete": int, "residual_sd": float, "skipped": str}

_INTERVAL = {"n": int, **dict.fromkeys(["estimate", "lower", "upper", "se", "df"], float)}
_TEST = dict.fromkeys(["statistic", "p", "p_adjusted"], float)
# `family` describes the tests that Holm's `p_adjusted` covers. `note` says why a row has no test.
_NOTES = {"effect_size_name": str, "family": str, "note": str}

# terms.tsv: `statistic` is the F of `test`, whose `df_numerator` is at most the nominal `df_term`.
TERM_COLUMNS = {"outcome": str, "term": str, "statistic": float, "df_numerator": float}
TERM_COLUMNS |= dict.fromkeys(["df_denominator", "p", "p_adjusted", "effect_size"], float)
TERM_COLUMNS |= {"n": int, "df_term": int, "test": str, **_NOTES}

# means.tsv: each factor's column follows `outcome`, and is empty where the mean averages over it.
MEAN_COLUMNS = {"outcome": str, **_INTERVAL}

# contrasts.tsv and slopes.tsv: `statistic` is t.
_EFFECT = dict.fromkeys(["effect_size", "effect_size_lower", "effect_size_upper"], float)
CONTRAST_COLUMNS: dict[str, type] = dict.fromkeys(
    ["outcome", "factor", "level", "reference", "at"], str
)
CONTRAST_COLUMNS |= _INTERVAL | _TEST | _EFFECT | _NOTES
SLOPE_COLUMNS: dict[str, type] = dict.fromkeys(["outcome", "variable", "at"], str)
SLOPE_COLUMNS |= _INTERVAL | _TEST | _EFFECT | _NOTES

# scores.tsv: the analysed rows. The factors' and covariates' columns follow `participant`.
SCORE_COLUMNS = {"outcome": str, "participant": str, "value": float}

# A factor with one of these names has the column `<name>_factor` in means.tsv and scores.tsv.
RESERVED_COLUMNS = (*MEAN_COLUMNS, *SCORE_COLUMNS)
