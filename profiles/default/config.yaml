# Snakemake reads this for every run. A cluster's profile adds to it.
__use_yte__: true
__definitions__:
  - from os import getenv
  - from pathlib import Path
__variables__:
  home: ?Path(getenv("XDG_CACHE_HOME") or Path.home() / ".cache")

cores: all
software-deployment-method: conda
conda-prefix: ?getenv("SNAKEMAKE_CONDA_PREFIX") or f"{getenv('RECOGFLOW_CACHE') or home / 'recogflow'}/conda"
scheduler: greedy
rerun-incomplete: true

# On a cluster, small jobs go to the scheduler several at a time. No rule of a group needs the
# output of another in it. A local run ignores this.
groups:
  simulate_mst_study: simulating
  read_mst_study: reading
  compute_score_statistics: scoring
  score_cells: scoring
  compute_parameter_statistics: correlating
  analyze_scores: correlating
  render_quality_page: drawing
  plot_ranking_results: drawing
  plot_kellen_models: drawing
  plot_kellen_data: drawing
  build_kellen_tables: drawing
  plot_fits: drawing
  plot_model_comparison: drawing
  build_participant_table: drawing
  plot_scores: drawing
  plot_parameters: drawing
  plot_retest: drawing
  plot_banavar_schematic: drawing
  plot_banavar_statistics: drawing
  plot_banavar_edges: drawing
  build_banavar_score_tables: drawing
  build_banavar_group_tables: drawing
  build_banavar_edge_table: drawing
  plot_edges_and_scores: drawing
  plot_edges_and_parameters: drawing
group-components: {simulating: 8, reading: 8, scoring: 8, correlating: 8, drawing: 8}
