// From `raw` to the arguments of the likelihood, in the model and generated quantities blocks.
vector[parameter_count] natural
  = constrain_parameters(raw, source_index, height_contrasts, lapse_count, min_rt);
// `stanc --O1` stores rep_vector() of a parameter as one autodiff node, and so every vector that is
// computed from it.
vector[parameter_count] zero = rep_vector(0 * raw[1], parameter_count);
vector[parameter_count] packed = natural + zero;
vector[response_count * condition_count] speed = speed_design * packed;
vector[2 * response_count] distance
  = compute_distance(midpoint_design * packed, packed[start_index], limit_sign);
vector[1] ndt = segment(packed, ndt_index, 1);
vector[lapse_count] lapse = tail(packed, lapse_count);
