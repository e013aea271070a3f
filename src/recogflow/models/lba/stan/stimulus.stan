// definitions/stimulus.py and stimulus_bins.py, for m accumulators: n drift parameters, m head starts
// that sum to 0, m start bounds, the boundary, the non-decision time and `lapse_count` lapse
// probabilities. `height` is the boundary minus a head start. The posterior ridges along which
// boundary, start bounds and non-decision time trade off, and lapses and slow races, are curved on
// log and logit scales, and nearly linear on these.
vector constrain_stimulus(vector raw, data matrix height_contrasts, data int lapse_count) {
  int m = rows(height_contrasts);
  int n = rows(raw) - 2 * m - 1 - lapse_count;
  real root = apply_softplus(raw[n + 2 * m], 0.2); // of the boundary
  vector[m] height = m * square(root) * softmax(height_contrasts * segment(raw, n + 1, m - 1));
  vector[m] x = segment(raw, n + m, m) / root;
  vector[m] fraction = 0.15 * (log1p_exp(x / 0.15) - log1p_exp((x - 1) / 0.15));
  vector[2 + lapse_count] scalars;
  scalars[1] = square(root);
  scalars[2] = apply_softplus(raw[n + 2 * m + 1], 0.1);
  if (lapse_count) {
    real odds = square(apply_softplus(raw[n + 2 * m + 2], 0.05));
    scalars[3] = odds / (1 + odds);
  }
  return append_row(append_row(raw[1 : n], square(root) - height),
                    append_row(height .* fraction, scalars));
}

// Normal priors on the drifts, m - 1 orthonormal contrasts of log height, logit(start / height), log
// boundary and log non-decision time, and a beta prior on the lapse probability.
real compute_stimulus_log_prior(vector raw, vector natural, data int m, data int lapse_count,
                                data matrix prior) {
  int n = rows(raw) - 2 * m - 1 - lapse_count;
  real boundary = natural[n + 2 * m + 1];
  vector[m] x = segment(raw, n + m, m) / sqrt(boundary);
  vector[m] fraction = segment(natural, n + m + 1, m) ./ (boundary - segment(natural, n + 1, m));
  vector[2] logs = log(segment(natural, n + 2 * m + 1, 2));
  int count = n + 2 * m + 1;
  real log_density = log(prod((inv_logit(x / 0.15) - inv_logit((x - 1) / 0.15))
                              ./ (fraction .* (1 - fraction))))
                     + log_inv_logit(raw[count - 1] / 0.2) - (m + 1) / 2.0 * logs[1]
                     + log_inv_logit(raw[count] / 0.1) - logs[2];
  if (lapse_count) {
    real lapse = natural[count + 2];
    log_density += log_inv_logit(raw[count + 1] / 0.05) + (prior[count + 1, 1] - 0.5) * log(lapse)
                   + (prior[count + 1, 2] + 0.5) * log1m(lapse);
  }
  return log_density
         + normal_lpdf(append_row(append_row(raw[1 : n + m - 1], logit(fraction)), logs)
                       | prior[1 : count, 1], prior[1 : count, 2]);
}
