// The LBA's likelihood (Brown & Heathcote, 2008), with drift SD 1 and untruncated drifts.
//
// A unit is a set of trials with the same start ranges, boundary and non-decision time, and a
// condition is a part of a unit with the same mean drifts. Arguments are on the scale of erfc():
//   time      sqrt(2) times the decision time; `rate` is its inverse
//   speed     the mean drift over sqrt(2), by accumulator and then condition
//   distance  the boundary minus the upper limits of the start ranges, then minus their lower
//             limits, each by accumulator and then unit
//
// Every local is a whole vector computed from whole vectors: only then does `stanc --O1` keep one
// autodiff node per operation instead of one per trial. An operation costs nearly as much on a
// short vector as on a long one, so both limits of a range, and all losers, share a vector.

// Indices into rate, speed and distance of the accumulators from `first` to `last` positions after
// each trial's response, out of `count`: all upper limits of the start ranges, then all lower ones.
array[,] int build_accumulator_index(array[] int condition, array[] int response, int first,
                                     int last, int count, array[] int condition_unit) {
  array[3, 2 * (last - first + 1) * size(condition)] int index;
  int unit_count = max(condition_unit);
  int i = 0;
  for (limit in 0 : 1) {
    for (shift in first : last) {
      for (n in 1 : size(condition)) {
        int j = (response[n] + shift - 1) % count;
        i += 1;
        index[ : , i] = {n, size(condition_unit) * j + condition[n],
                         unit_count * (count * limit + j) + condition_unit[condition[n]]};
      }
    }
  }
  return index;
}

// The elementwise product of the consecutive segments of length n.
vector multiply_segments(vector x, int n) {
  vector[n] product = head(x, n);
  for (j in 2 : rows(x) %/% n) {
    product = product .* segment(x, (j - 1) * n + 1, n);
  }
  return product;
}

// From each start range's width, and the distance from its midpoint to the boundary. The density and
// the survival function are differences across the range, which cancel as it approaches 0. So it is
// widened to at least 1e-6: a relative error below 1e-8.
vector compute_distance(vector midpoint, vector start_range, data vector limit_sign) {
  return midpoint + sqrt(square(start_range) + 1e-12) .* (limit_sign / 2);
}

// For rt <= ndt the time is 1e-14, which gives a density of 0 and a survival of 1.
vector compute_time(data vector rt, vector ndt) {
  vector[rows(rt)] elapsed = rt - ndt;
  return (elapsed + abs(elapsed)) * inv_sqrt(2) + 1e-14; // fmax() is slower
}

// An accumulator's finishing-time density, times sqrt(2) and the start range. The normal integrals
// are upper tails, which keeps precision at the leading edge and at very negative drifts.
vector compute_scaled_density(vector rate, vector speed, vector distance, data array[,] int index) {
  int n = size(index[1]) %/% 2;
  vector[2 * n] trial_speed = speed[index[2]];
  vector[2 * n] x = distance[index[3]] .* rate[index[1]] - trial_speed;
  vector[2 * n] limits = trial_speed .* erfc(x) + exp(-0.5 * log(pi()) - square(x));
  return head(limits, n) - tail(limits, n);
}

// The product of the indexed accumulators' survival functions, each times twice its start range.
// The normal integrals are lower tails.
vector compute_scaled_survival(vector time, vector rate, vector speed, vector distance,
                               data array[,] int index) {
  int n = size(index[1]) %/% 2;
  vector[2 * n] x = speed[index[2]] - distance[index[3]] .* rate[index[1]];
  vector[2 * n] limits = x .* erfc(x) - exp(-0.5 * log(pi()) - square(x));
  return multiply_segments((head(limits, n) - tail(limits, n)) .* time[index[1, 1 : n]], rows(time));
}

// The winner's density times the losers' survival: the joint density of each response and RT, times
// the product of twice the start ranges, over sqrt(2).
vector compute_race_density(vector time, vector speed, vector distance, data array[,] int winners,
                            data array[,] int losers) {
  vector[rows(time)] rate = inv(time);
  return compute_scaled_density(rate, speed, distance, winners)
         .* compute_scaled_survival(time, rate, speed, distance, losers);
}
