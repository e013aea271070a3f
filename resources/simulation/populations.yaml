# Written by: ./run dev python -m recogflow.papers.banavar2024.simulation.calibrate
e1:
  drifts:
  - [2.874, 1.048, -0.046]
  - [1.432, 1.34, 0.516]
  - [-0.195, 0.909, 2.138]
  starts: [-0.469, -0.282, -0.494]
  log_boundary: 0.996
  log_ndt: -0.988
  sd: {discrimination: 0.555, similar_bias: 0.212, log_boundary: 0.174, log_ndt: 0.21, recognition: 0.365,
    novelty: 0.345, old_bias: 0.211, attention: 0.267, start_old: 0.322, start_new: 0.21}
  per_decade: {}
e2:
  drifts:
  - [2.766, 0.713, 0.009]
  - [1.589, 1.322, 0.267]
  - [-0.169, 1.006, 2.371]
  starts: [-0.474, -0.126, -0.513]
  log_boundary: 0.98
  log_ndt: -0.912
  sd: {discrimination: 0.479, similar_bias: 0.19, log_boundary: 0.13, log_ndt: 0.19, recognition: 0.161,
    novelty: 0.195, old_bias: 0.133, attention: 0.128, start_old: 0.429, start_new: 0.297}
  per_decade: {}
e3:
  drifts:
  - [2.585, 0.774, 0.223]
  - [1.22, 1.5, 0.059]
  - [-1.094, 0.717, 2.056]
  starts: [-0.728, -0.347, -0.704]
  log_boundary: 0.898
  log_ndt: -0.845
  sd: {discrimination: 0.35, similar_bias: 0.214, log_boundary: 0.18, log_ndt: 0.178, recognition: 0.258,
    novelty: 0.122, old_bias: 0.146, attention: 0.131, start_old: 0.198, start_new: 0.399}
  per_decade: {}
e4:
  drifts:
  - [2.569, 0.752, 0.403]
  - [1.358, 1.353, 0.155]
  - [-0.635, 0.814, 2.239]
  starts: [-0.701, -0.67, -0.677]
  log_boundary: 1.312
  log_ndt: -0.72
  sd: {discrimination: 0.306, similar_bias: 0.171, log_boundary: 0.167, log_ndt: 0.166, recognition: 0.329,
    novelty: 0.104, old_bias: 0.106, attention: 0.17, start_old: 0.329, start_new: 0.289}
  per_decade: {}
e5:
  drifts:
  - [2.611, 1.0, 0.635]
  - [1.085, 1.45, -0.041]
  - [-0.931, 0.86, 2.305]
  starts: [-0.452, -1.145, -0.233]
  log_boundary: 0.834
  log_ndt: -0.929
  sd: {discrimination: 0.342, similar_bias: 0.222, log_boundary: 0.099, log_ndt: 0.141, recognition: 0.186,
    novelty: 0.196, old_bias: 0.148, attention: 0.144, start_old: 0.418, start_new: 0.478}
  per_decade: {discrimination: -0.038, similar_bias: -0.075, recognition: -0.007, log_boundary: 0.019,
    log_ndt: 0.046}
e6:
  drifts:
  - [3.272, 0.998, 0.765]
  - [1.94, 1.482, 0.256]
  - [-0.204, 1.187, 2.547]
  starts: [-0.555, -1.26, -0.341]
  log_boundary: 0.885
  log_ndt: -0.89
  sd: {discrimination: 0.246, similar_bias: 0.219, log_boundary: 0.144, log_ndt: 0.163, recognition: 0.205,
    novelty: 0.222, old_bias: 0.155, attention: 0.143, start_old: 0.425, start_new: 0.255}
  per_decade: {discrimination: -0.068, similar_bias: -0.096, recognition: 0.027, log_boundary: 0.018,
    log_ndt: 0.061}
e7a:
  drifts:
  - [2.7, 0.736, 0.432]
  - [0.909, 1.7, -0.237]
  - [-0.914, 0.685, 2.337]
  starts: [-0.403, -0.658, -0.681]
  log_boundary: 0.811
  log_ndt: -0.922
  sd: {discrimination: 0.257, similar_bias: 0.177, log_boundary: 0.081, log_ndt: 0.157, recognition: 0.271,
    novelty: 0.117, old_bias: 0.117, attention: 0.16, start_old: 0.399, start_new: 0.406}
  per_decade: {}
e7b:
  drifts:
  - [1.273, 1.208, 1.086]
  - [0.847, 1.163, 1.263]
  - [0.356, 1.11, 1.88]
  starts: [-0.645, -1.028, 0.306]
  log_boundary: 0.8
  log_ndt: -0.864
  sd: {discrimination: 0.121, similar_bias: 0.119, log_boundary: 0.081, log_ndt: 0.143, recognition: 0.26,
    novelty: 0.107, old_bias: 0.312, attention: 0.094, start_old: 0.487, start_new: 0.586}
  per_decade: {}
