// In the generated quantities block: each distinct trial's log density, beside that of the nodes.
#include race.stan
#include window.stan
vector[trial_count] trial_log_density
  = log(compute_race_density(compute_time(trial_rt, ndt[trial_unit]), speed, distance,
                             trial_winners, trial_losers) .* race_weight[trial_condition]
        + guess_density[trial_condition]);
vector[condition_count] p_answered = 1 - (1 - contaminant) * (p_early + p_late);
