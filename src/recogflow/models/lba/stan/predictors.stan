// From the `stimulus` models' linear predictors, in `packed`, to the arguments of the likelihood:
// mean drifts; log heights up to a constant, and logit(start range / height), both by accumulator
// and then unit; then log boundary, log non-decision time and logit(lapse).
int drift_end = response_count * condition_count;
int range_count = response_count * unit_count;
vector[drift_end] speed = head(packed, drift_end) * inv_sqrt(2);
vector[range_count] relative_height = exp(segment(packed, drift_end + 1, range_count));
vector[unit_count] total_height = head(relative_height, unit_count);
for (j in 2 : response_count) {
  total_height = total_height + segment(relative_height, (j - 1) * unit_count + 1, unit_count);
}
vector[3 * unit_count] scalars = exp(tail(packed, 3 * unit_count));
vector[unit_count] height_scale = response_count * head(scalars, unit_count) ./ total_height;
vector[range_count] height = relative_height .* height_scale[range_unit];
vector[range_count] start_range
  = height .* inv_logit(segment(packed, drift_end + range_count + 1, range_count));
vector[range_count] midpoint = height - 0.5 * start_range;
vector[2 * range_count] distance
  = compute_distance(midpoint[limit_range], start_range[limit_range], limit_sign);
vector[unit_count] ndt = segment(scalars, unit_count + 1, unit_count);
vector[unit_count] lapse = inv_logit(tail(packed, unit_count));
