// One participant's LBA, for every model. Times are in seconds.
functions {
  // Positive, and close to x once x is a few times `scale`.
  real apply_softplus(real x, real scale) {
    return scale * log1p_exp(x / scale);
  }

  #include likelihood.stan
  #include models.stan
}
data {
  #include observations.stan

  // The model: its entry in models.stan, and the linear maps from its parameters.
  int<lower=1> source_index, raw_count, parameter_count, prior_count, ndt_index;
  int<lower=0, upper=1> lapse_count; // the lapse probability, if any, is the last parameter
  matrix[response_count * condition_count, parameter_count] drift_design;
  matrix[2 * response_count, parameter_count] midpoint_design;
  array[2 * response_count] int start_index;
  matrix[response_count, response_count - 1] height_contrasts;
  matrix[prior_count, 2] prior;

  // P(score_response) is integrated in these conditions, by a Gauss-Legendre rule on (0, 1).
  int<lower=0> score_count, abscissa_count;
  array[score_count] int<lower=1, upper=condition_count> score_condition;
  int<lower=1, upper=response_count> score_response;
  vector[abscissa_count] abscissa, abscissa_weight;

  int<lower=0, upper=1> pointwise; // whether to write each trial's log likelihood
}
transformed data {
  #include indices.stan
  real min_rt = min(trial_rt);
  matrix[rows(drift_design), parameter_count] speed_design = drift_design / sqrt2();
  array[score_count, 3, 2 * abscissa_count] int score_winners;
  array[score_count, 3, 2 * loser_count * abscissa_count] int score_losers;
  for (i in 1 : score_count) {
    array[abscissa_count] int condition = rep_array(score_condition[i], abscissa_count);
    array[abscissa_count] int response = rep_array(score_response, abscissa_count);
    score_winners[i]
      = build_accumulator_index(condition, response, 0, 0, response_count, condition_unit);
    score_losers[i] = build_accumulator_index(condition, response, 1, loser_count, response_count,
                                              condition_unit);
  }
}
parameters {
  vector[raw_count] raw; // unconstrained
}
model {
  #include unpack.stan
  target += compute_log_prior(raw, natural, source_index, response_count, lapse_count, prior);
  #include target.stan
}
generated quantities {
  vector[parameter_count] estimate;
  real approximation_error;
  vector[(1 - pointwise) * score_count] score_share; // among answers within the window
  vector[pointwise * trial_count] log_lik; // conditional on an answer within the window
  {
    #include unpack.stan
    #include exact.stan
    estimate = natural;
    approximation_error
      = dot_product(node_weight, node_log_density) - dot_product(trial_weight, trial_log_density);
    if (pointwise) {
      log_lik = trial_log_density - log(p_answered)[trial_condition];
    }
    for (i in 1 : rows(score_share)) {
      // Integrate over log decision time, from the minimum for a drift 5 SD above its mean.
      int k = score_condition[i];
      real max_drift = fmax(sqrt2() * speed[condition_count * (score_response - 1) + k], 0) + 5;
      real to = log(fmax(latest[k] - ndt[1], 1e-6));
      real from = fmin(log(fmax(distance[score_response] / max_drift, earliest[k] - ndt[1])), to);
      vector[abscissa_count] t = exp(from + (to - from) * abscissa);
      vector[abscissa_count] density
        = compute_race_density(sqrt2() * t, speed, distance, score_winners[i], score_losers[i]);
      real mass = (to - from) * dot_product(abscissa_weight, t .* density);
      score_share[i] = (race_weight[k] * mass + contaminant / response_count) / p_answered[k];
    }
  }
}
