// The hierarchy's part of a transformed data block.
int population_count = rows(population_centre);
matrix[pooled_count, pooled_count] identity = identity_matrix(pooled_count);
matrix[pooled_count, pooled_count] above_diagonal;
for (j in 1 : pooled_count) {
  for (k in 1 : pooled_count) {
    above_diagonal[j, k] = j < k;
  }
}
matrix[pooled_count, pooled_count] basis_precision = basis' * shared_precision * basis;
// Each participant's own quadratic, on `basis`.
array[participant_count] matrix[pooled_count, pooled_count] own_slope, own_precision;
matrix[pooled_count, participant_count] own_shift;
for (i in 1 : participant_count * (pooled_count > 0)) {
  own_slope[i] = basis' * (shared_precision + precision_difference[i]);
  own_precision[i] = symmetrize_from_lower_tri(own_slope[i] * basis);
  own_shift[ : , i] = basis' * (shared_shift[ : , i] + precision_difference[i] * pilot_effects[ : , i]);
}
