// The hierarchy's part of a data block. Each participant has `effect_count` effects, which are
// multivariate normal about a linear function of the participant's `regressors`.
int<lower=1> effect_count, participant_count;
// A sparse matrix, by rows, from all participants' effects to the likelihood's linear predictors.
int<lower=1> predictor_count, entry_count;
vector[entry_count] entry_value;
array[entry_count] int entry_column;
array[predictor_count + 1] int row_start;
vector[predictor_count] predictor_offset;

// `effect_count`, or 0 to evaluate only the likelihood, with `raw` as the effects.
int<lower=0, upper=effect_count> pooled_count;
int<lower=0> regressor_count, coefficient_count, sd_count, partial_count;
matrix[regressor_count, participant_count] regressors;
// Indices from 2 into the coefficients and the partial correlations, by column. 1 selects a zero.
array[pooled_count * regressor_count] int coefficient_index;
array[pooled_count * pooled_count] int partial_index;
array[pooled_count] int sd_index;
vector[coefficient_count] coefficient_mean, coefficient_scale;
vector[sd_count] sd_scale, sd_power;
vector[partial_count] partial_shape;

// The transform from `raw`: see hierarchy/transform.py. It changes speed, and never the posterior.
vector[coefficient_count + sd_count + partial_count] population_centre;
matrix[rows(population_centre), rows(population_centre)] population_factor;
vector[sd_count] sd_softness;
matrix[pooled_count, pooled_count] basis, shared_precision;
matrix[pooled_count, participant_count] shared_shift, pilot_effects;
array[participant_count] matrix[pooled_count, pooled_count] precision_difference;
array[participant_count] matrix[pooled_count, 2 * pooled_count] own_factor; // beside its square
array[pooled_count > 0] int<lower=0, upper=1> factorizes_each; // one flag, absent if not pooled
