// The model block's log likelihood, from `speed`, `distance`, `ndt` and `lapse`. Where rounding makes
// a probability negative, log() gives NaN for that unit alone, whereas log1m() would throw.
#include race.stan
target += dot_product(node_weight, node_log_density);
if (conditions_on_window) {
  #include window.stan
  if (has_censoring) { // A miss is a lapse, or a race that ends after `latest`.
    vector[condition_count] p_lapse = lapse[condition_unit];
    vector[condition_count] p_race = (1 - censored .* p_lapse) * race_share;
    target += dot_product(censored_answer_count, log(1 - p_lapse))
              + dot_product(censored_miss_count, log(p_lapse + p_race .* p_late))
              - dot_product(observed_count, log(1 - p_race .* (p_early + truncated .* p_late)));
  } else {
    target += -dot_product(observed_count, log(1 - race_share * (p_early + p_late)));
  }
}
