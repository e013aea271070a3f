// definitions/paper.py: three drifts, three start bounds, the boundary and the non-decision time.
// Both simplexes use stick-breaking, middle element first. The boundary must exceed the largest
// start bound; sampling their gap would put the discontinuous gradient of max() in the bulk of the
// posterior, whereas with a softplus it matters only as the gap approaches 0.
vector constrain_paper(vector raw, data real min_rt) {
  vector[8] natural;
  for (i in 0 : 1) {
    real middle = Phi(raw[2 * i + 1]);
    real first = Phi(raw[2 * i + 2]);
    natural[3 * i + 1] = (1 - middle) * first;
    natural[3 * i + 2] = middle;
    natural[3 * i + 3] = (1 - middle) * (1 - first);
  }
  real max_start = max(natural[4 : 6]);
  natural[7] = max_start + apply_softplus(raw[5] - max_start, 0.1);
  natural[8] = min_rt * Phi(raw[6]);
  return natural;
}

real compute_paper_log_prior(vector raw, vector natural, data matrix prior) {
  real max_start = max(natural[4 : 6]);
  real log_jacobian = log((1 - natural[2]) * (1 - natural[5]))
                      - 0.5 * (dot_self(raw) - square(raw[5]))
                      + log_inv_logit((raw[5] - max_start) / 0.1);
  return log_jacobian + (prior[1, 1] - 1) * log(natural[1] * natural[2] * natural[3])
         + (prior[2, 1] - 1) * log(natural[4] * natural[5] * natural[6])
         - 0.5 * square((natural[7] - max_start - prior[3, 1]) / prior[3, 2])
         - 0.5 * square((natural[8] - prior[4, 1]) / prior[4, 2]);
}
