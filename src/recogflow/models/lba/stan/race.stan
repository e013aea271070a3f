// From `speed`, `distance`, `ndt` and `lapse` to the terms of the sampled log likelihood, in the
// model and generated quantities blocks. The race is conditional on at least one positive drift.
vector[condition_count] p_negative
  = multiply_segments(erfc(speed), condition_count) * 0.5 ^ response_count;
vector[unit_count] range_product
  = multiply_segments(2 * (tail(distance, response_count * unit_count)
                           - head(distance, response_count * unit_count)), unit_count);
vector[condition_count] survival_weight = inv(range_product[condition_unit] .* (1 - p_negative));
vector[condition_count] race_weight = survival_weight * (sqrt2() * (1 - contaminant));
vector[node_count] node_log_density
  = log(compute_race_density(compute_time(node_rt, ndt[node_unit]), speed, distance, node_winners,
                             node_losers) .* race_weight[node_condition] + node_guess_density);
