// The paper's LBA as it is usually written: a loop over trials, with Stan's own constrained types.
functions {
  real compute_density(real t, real b, real A, real v) {
    real low = (b - A) / t - v;
    real high = b / t - v;
    return (v * (Phi(-low) - Phi(-high)) + exp(std_normal_lpdf(low)) - exp(std_normal_lpdf(high))) / A;
  }
  real compute_survival(real t, real b, real A, real v) {
    real low = (b - A) / t - v;
    real high = b / t - v;
    return t / A
           * (high * Phi(high) - low * Phi(low) + exp(std_normal_lpdf(high))
              - exp(std_normal_lpdf(low)));
  }
}
data {
  int N;
  vector[N] rt;
  array[N] int response;
}
parameters {
  simplex[3] v;
  simplex[3] A;
  real<lower=0> k;
  real<lower=0, upper=min(rt)> tau;
}
model {
  real b = max(A) + k;
  k ~ normal(0.5, 1);
  tau ~ normal(0.5, 0.5);
  for (n in 1 : N) {
    for (j in 1 : 3) {
      real t = rt[n] - tau;
      target += log(j == response[n] ? compute_density(t, b, A[j], v[j]) : compute_survival(t, b, A[j], v[j]));
    }
    target += -log1m(prod(Phi(-v)));
  }
}
