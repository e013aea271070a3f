// The hierarchical `stimulus` and `stimulus_bins` models. Times are in seconds.
functions {
  #include likelihood.stan
}
data {
  #include observations.stan
  #include hierarchy_data.stan
  array[unit_count] int<lower=1, upper=participant_count> unit_participant;
  int<lower=0, upper=1> pointwise; // whether to write each trial's log likelihood
}
transformed data {
  #include indices.stan
  #include hierarchy_constants.stan
  array[response_count * unit_count] int range_unit;
  array[2 * response_count * unit_count] int limit_range;
  for (i in 1 : response_count * unit_count) {
    range_unit[i] = (i - 1) % unit_count + 1;
    limit_range[{i, response_count * unit_count + i}] = {i, i};
  }
}
parameters {
  vector[population_count + effect_count * participant_count] raw;
}
model {
  #include hierarchy_transform.stan
  target += log_prior;
  // `stanc --O1` stores rep_vector() of a parameter as one autodiff node, and so every vector that
  // is computed from it.
  vector[predictor_count] zero = rep_vector(0 * raw[1], predictor_count);
  vector[predictor_count] packed = predictor + zero;
  #include predictors.stan
  #include target.stan
}
generated quantities {
  vector[(1 - pointwise) * population_count] population_draw;
  vector[(1 - pointwise) * effect_count * participant_count] effect_draw;
  vector[participant_count] approximation_error = zeros_vector(participant_count);
  vector[pointwise * trial_count] log_lik; // conditional on an answer within the window
  {
    #include hierarchy_transform.stan
    vector[predictor_count] packed = predictor;
    #include predictors.stan
    #include exact.stan
    for (n in 1 : node_count) {
      approximation_error[unit_participant[node_unit[n]]] += node_weight[n] * node_log_density[n];
    }
    for (n in 1 : trial_count) {
      approximation_error[unit_participant[trial_unit[n]]] -= trial_weight[n] * trial_log_density[n];
    }
    if (pointwise) {
      log_lik = trial_log_density - log(p_answered)[trial_condition];
    } else {
      population_draw = append_row(append_row(coefficient, population_sd), partial);
      effect_draw = to_vector(effects);
    }
  }
}
