// The response shares and the median RT that the `stimulus` models imply, among answers within the
// window, for many sets of latents. It has no parameters. Times are in seconds.
functions {
  #include likelihood.stan
}
data {
  // A unit is a stimulus type, since each can have its own latents.
  int<lower=1> response_count, unit_count, condition_count, latent_count, predictor_count;
  array[condition_count] int<lower=1, upper=unit_count> condition_unit;
  vector<lower=0>[condition_count] condition_share; // of all answers
  real<lower=0, upper=1> contaminant;
  matrix[predictor_count, unit_count * latent_count] predictor_design;
  vector[predictor_count] predictor_offset;

  // In every draw, a set takes each unit's latents from `latent_values` at `source_index`.
  int<lower=1> draw_count, value_count, set_count;
  array[draw_count] vector[value_count] latent_values;
  array[set_count, unit_count * latent_count] int<lower=1, upper=value_count> source_index;
  vector<lower=0>[set_count] earliest;
  vector<lower=earliest>[set_count] latest;

  // P(score_response) is integrated in each score_condition, by a Gauss-Legendre rule on (0, 1).
  // `rate_weights` averages the conditions of a stimulus type.
  int<lower=1> score_count, rate_count, abscissa_count;
  array[score_count] int<lower=1, upper=condition_count> score_condition;
  array[score_count] int<lower=1, upper=response_count> score_response;
  matrix[rate_count, score_count] rate_weights;
  vector[abscissa_count] abscissa, abscissa_weight;
}
transformed data {
  int loser_count = response_count - 1;
  array[response_count * unit_count] int range_unit;
  array[2 * response_count * unit_count] int limit_range;
  for (i in 1 : response_count * unit_count) {
    range_unit[i] = (i - 1) % unit_count + 1;
    limit_range[{i, response_count * unit_count + i}] = {i, i};
  }
  vector[2 * response_count * unit_count] limit_sign
    = append_row(-ones_vector(response_count * unit_count), ones_vector(response_count * unit_count));

  int node_count = abscissa_count * score_count;
  array[node_count] int node_condition, node_response;
  for (n in 1 : node_count) {
    node_condition[n] = score_condition[(n - 1) %/% abscissa_count + 1];
    node_response[n] = score_response[(n - 1) %/% abscissa_count + 1];
  }
  array[node_count] int node_unit = condition_unit[node_condition];
  array[3, 2 * node_count] int node_winners
    = build_accumulator_index(node_condition, node_response, 0, 0, response_count, condition_unit);
  array[3, 2 * loser_count * node_count] int node_losers
    = build_accumulator_index(node_condition, node_response, 1, loser_count, response_count,
                              condition_unit);

  array[condition_count] int conditions = linspaced_int_array(condition_count, 1, condition_count);
  array[3, 2 * response_count * condition_count] int accumulators
    = build_accumulator_index(conditions, rep_array(1, condition_count), 0, loser_count,
                              response_count, condition_unit);
  array[2 * condition_count] int limit_condition = append_array(conditions, conditions);
  array[2 * condition_count] int limit_unit = condition_unit[limit_condition];
  array[3, 4 * response_count * condition_count] int limit_accumulators
    = build_accumulator_index(limit_condition, rep_array(1, 2 * condition_count), 0, loser_count,
                              response_count, condition_unit);
}
generated quantities {
  vector[draw_count * set_count * (rate_count + 1)] y; // by draw and set: the rates, then the RT
  for (draw in 1 : draw_count) {
    for (s in 1 : set_count) {
      int end_index = ((draw - 1) * set_count + s) * (rate_count + 1);
      vector[predictor_count] packed
        = predictor_design * latent_values[draw, source_index[s]] + predictor_offset;
      #include predictors.stan

      // Integrate over log decision time, from the minimum for a drift 4.5 SD above its mean.
      vector[node_count] node_rt, node_weight;
      for (i in 1 : score_count) {
        int k = score_condition[i];
        int unit = condition_unit[k];
        real max_drift = fmax(sqrt2() * speed[condition_count * (score_response[i] - 1) + k], 0) + 4.5;
        real min_time = distance[unit_count * (score_response[i] - 1) + unit] / max_drift;
        real to = log(fmax(latest[s] - ndt[unit], 1e-6));
        real from = fmin(log(fmax(min_time, earliest[s] - ndt[unit])), to);
        vector[abscissa_count] t = exp(from + (to - from) * abscissa);
        node_rt[(i - 1) * abscissa_count + 1 : i * abscissa_count] = t + ndt[unit];
        node_weight[(i - 1) * abscissa_count + 1 : i * abscissa_count]
          = (to - from) * abscissa_weight .* t;
      }
      real node_guess_density = 1; // keeps the logarithm's argument positive, and is subtracted
      vector[2 * condition_count] limit_rt = append_row(rep_vector(earliest[s], condition_count),
                                                        rep_vector(latest[s], condition_count));
      #include race.stan
      #include window.stan
      vector[condition_count] p_answered = 1 - (1 - contaminant) * (p_early + p_late);
      row_vector[score_count] mass
        = columns_dot_product(to_matrix(exp(node_log_density) - 1, abscissa_count, score_count),
                              to_matrix(node_weight, abscissa_count, score_count));
      y[end_index - rate_count : end_index - 1]
        = rate_weights * ((mass' + contaminant / response_count) ./ p_answered[score_condition]);

      // The median, by the secant method on logit P(RT < t) against log t, or else by bisection.
      vector[condition_count] weight = condition_share ./ p_answered;
      real low = log(fmax(earliest[s], 1e-3));
      real high = log(latest[s]);
      real x = log(mean(ndt) + mean(midpoint) / fmax(sqrt2() * max(speed), 1));
      real previous_x = 0;
      real previous_logit = 0;
      for (iteration in 1 : 60) {
        if (!(x > low && x < high) || iteration > 12) {
          x = (low + high) / 2;
        }
        vector[condition_count] time
          = compute_time(rep_vector(exp(x), condition_count), ndt[condition_unit]);
        vector[condition_count] p_later
          = compute_scaled_survival(time, inv(time), speed, distance, accumulators) .* survival_weight
            - negative_odds;
        real p_guess = contaminant * (exp(x) - earliest[s]) / (latest[s] - earliest[s]);
        real p_logit = logit(dot_product(weight, (1 - contaminant) * (1 - p_early - p_later) + p_guess));
        real slope = iteration == 1 ? 7 : (p_logit - previous_logit) / (x - previous_x);
        if (p_logit > 0) {
          high = x;
        } else {
          low = x;
        }
        previous_x = x;
        previous_logit = p_logit;
        x -= p_logit / slope;
        if (abs(p_logit) < 1e-4) {
          break;
        }
      }
      y[end_index] = exp(x >= low && x <= high ? x : previous_x);
    }
  }
}
