// The part of the transformed data block that the likelihood reads.
int loser_count = response_count - 1;
array[trial_count] int trial_unit = condition_unit[trial_condition];
array[3, 2 * trial_count] int trial_winners
  = build_accumulator_index(trial_condition, trial_response, 0, 0, response_count, condition_unit);
array[3, 2 * loser_count * trial_count] int trial_losers
  = build_accumulator_index(trial_condition, trial_response, 1, loser_count, response_count,
                            condition_unit);
array[node_count] int node_unit = condition_unit[node_condition];
array[3, 2 * node_count] int node_winners
  = build_accumulator_index(node_condition, node_response, 0, 0, response_count, condition_unit);
array[3, 2 * loser_count * node_count] int node_losers
  = build_accumulator_index(node_condition, node_response, 1, loser_count, response_count,
                            condition_unit);

// Each condition's `earliest`, then each one's `latest`.
vector[2 * condition_count] limit_rt = append_row(earliest, latest);
array[2 * condition_count] int limit_condition
  = append_array(linspaced_int_array(condition_count, 1, condition_count),
                 linspaced_int_array(condition_count, 1, condition_count));
array[2 * condition_count] int limit_unit = condition_unit[limit_condition];
array[3, 4 * response_count * condition_count] int limit_accumulators
  = build_accumulator_index(limit_condition, rep_array(1, 2 * condition_count), 0, loser_count,
                            response_count, condition_unit);

vector[condition_count] guess_density = contaminant ./ (response_count * (latest - earliest));
vector[node_count] node_guess_density = guess_density[node_condition];
// Below 1, so that rounding cannot make the probability of the window 0 and the target infinite.
real race_share = fmin(1 - contaminant, 1 - 1e-12);
vector[condition_count] truncated = 1 - censored;
vector[condition_count] censored_miss_count = censored .* miss_count;
vector[condition_count] answer_count = zeros_vector(condition_count);
for (n in 1 : trial_count) {
  answer_count[trial_condition[n]] += trial_weight[n];
}
vector[condition_count] censored_answer_count = censored .* answer_count;
vector[condition_count] observed_count = answer_count + censored_miss_count;
int has_censoring = sum(censored) > 0;
vector[2 * response_count * unit_count] limit_sign
  = append_row(-ones_vector(response_count * unit_count), ones_vector(response_count * unit_count));
