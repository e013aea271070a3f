// From `raw` to `predictor` and `log_prior`, which includes the Jacobian.
vector[coefficient_count] coefficient;
vector[sd_count] population_sd;
vector[partial_count] partial; // Fisher's z of the partial correlations
matrix[effect_count, participant_count] effects
  = to_matrix(tail(raw, effect_count * participant_count), effect_count, participant_count);
real log_prior = 0;
if (pooled_count) {
  vector[population_count] population
    = population_centre + population_factor * head(raw, population_count);
  vector[sd_count] raw_sd = segment(population, coefficient_count + 1, sd_count);
  coefficient = head(population, coefficient_count);
  population_sd = sd_softness .* log1p_exp(raw_sd);
  partial = tail(population, partial_count);
  vector[partial_count] log_cosh = log(cosh(partial));
  matrix[effect_count, effect_count] correlation_factor
    = (to_matrix(append_row(0, tanh(partial))[partial_index], effect_count, effect_count) + identity)
      .* exp(to_matrix(append_row(0, -log_cosh)[partial_index], effect_count, effect_count)
             * above_diagonal);
  matrix[effect_count, effect_count] covariance_factor
    = diag_pre_multiply(population_sd[sd_index], correlation_factor);
  matrix[effect_count, participant_count] expected
    = to_matrix(append_row(0, coefficient)[coefficient_index], effect_count, regressor_count)
      * regressors;

  matrix[effect_count, effect_count] inverse_factor = mdivide_left_tri_low(covariance_factor, identity);
  matrix[effect_count, effect_count] prior_precision = crossprod(inverse_factor * basis);
  matrix[effect_count, participant_count] deviation;
  if (factorizes_each[1]) {
    for (i in 1 : participant_count) {
      matrix[effect_count, effect_count] own = cholesky_decompose(prior_precision + own_precision[i]);
      vector[effect_count] centre
        = mdivide_left_tri_low(own, own_shift[ : , i] - own_slope[i] * expected[ : , i]);
      effects[ : , i] = mdivide_right_tri_low((effects[ : , i] + centre)', own)';
      log_prior -= sum(log(diagonal(own)));
    }
    deviation = basis * effects;
  } else {
    // Given the population, a participant's effects have about the covariance root' * root.
    matrix[effect_count, effect_count] shared = cholesky_decompose(prior_precision + basis_precision);
    matrix[effect_count, effect_count] root = mdivide_left_tri_low(shared, basis');
    matrix[effect_count, participant_count] shift
      = crossprod(root) * (shared_shift - shared_precision * expected);
    // One Newton step moves each mean from the shared quadratic's to the participant's own.
    matrix[effect_count, participant_count] gradient = pilot_effects - expected - shift;
    for (i in 1 : participant_count) {
      gradient[ : , i] = precision_difference[i] * gradient[ : , i];
    }
    gradient = root * gradient;
    for (i in 1 : participant_count) {
      effects[ : , i] = own_factor[i] * append_row(effects[ : , i], gradient[ : , i]);
    }
    deviation = shift + root' * effects;
    log_prior -= participant_count * sum(log(diagonal(shared)));
  }
  effects = expected + deviation;

  log_prior += normal_lpdf(coefficient | coefficient_mean, coefficient_scale)
               + normal_lpdf(population_sd | 0, sd_scale) + dot_product(sd_power, log(population_sd))
               + sum(log_inv_logit(raw_sd)) - 2 * dot_product(partial_shape, log_cosh)
               - 0.5 * dot_self(to_vector(inverse_factor * deviation))
               - participant_count * sum(log(diagonal(covariance_factor)));
}
vector[predictor_count] predictor
  = csr_matrix_times_vector(predictor_count, effect_count * participant_count, entry_value,
                            entry_column, row_start, to_vector(effects)) + predictor_offset;
