// The registry of the files that an LbaModelSpec can name as its `stan_source`. `source_index`
// counts the #include lines from 1. Each file maps the unconstrained vector to the parameters, in
// the spec's order, and gives the log prior on the unconstrained scale, Jacobian included.
#include paper.stan
#include stimulus.stan

vector constrain_parameters(vector raw, data int source_index, data matrix height_contrasts,
                            data int lapse_count, data real min_rt) {
  return source_index == 1 ? constrain_paper(raw, min_rt)
                           : constrain_stimulus(raw, height_contrasts, lapse_count);
}

real compute_log_prior(vector raw, vector natural, data int source_index, data int response_count,
                       data int lapse_count, data matrix prior) {
  return source_index == 1
         ? compute_paper_log_prior(raw, natural, prior)
         : compute_stimulus_log_prior(raw, natural, response_count, lapse_count, prior);
}
