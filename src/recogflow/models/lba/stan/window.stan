// After race.stan: the probabilities that a race ends before `earliest`, and after `latest`.
vector[2 * condition_count] limit_time = compute_time(limit_rt, ndt[limit_unit]);
vector[2 * condition_count] limit_survival
  = compute_scaled_survival(limit_time, inv(limit_time), speed, distance, limit_accumulators)
    .* survival_weight[limit_condition];
vector[condition_count] negative_odds = p_negative ./ (1 - p_negative);
vector[condition_count] p_early = 1 + negative_odds - head(limit_survival, condition_count);
vector[condition_count] p_late = tail(limit_survival, condition_count) - negative_odds;
