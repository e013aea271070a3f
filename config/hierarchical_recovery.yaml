# Five simulated studies for each block and design, each with an effect in that block alone:
#     ./run hierarchical_recovery --configfile config/hierarchical_recovery.yaml
mst:
  - &study
    name: drift_between_1
    simulate_effect: {block: drift}
    deadline: 2.0
    factors: {condition: {levels: [control, treated]}}
    models: []
    hierarchical: [{name: effects, formula: "~ condition"}]
  - {<<: *study, name: drift_between_2, simulate_effect: {block: drift}}
  - {<<: *study, name: drift_between_3, simulate_effect: {block: drift}}
  - {<<: *study, name: drift_between_4, simulate_effect: {block: drift}}
  - {<<: *study, name: drift_between_5, simulate_effect: {block: drift}}
  - {<<: *study, name: drift_within_1, simulate_effect: {block: drift, within: true, people: 24}}
  - {<<: *study, name: drift_within_2, simulate_effect: {block: drift, within: true, people: 24}}
  - {<<: *study, name: drift_within_3, simulate_effect: {block: drift, within: true, people: 24}}
  - {<<: *study, name: drift_within_4, simulate_effect: {block: drift, within: true, people: 24}}
  - {<<: *study, name: drift_within_5, simulate_effect: {block: drift, within: true, people: 24}}
  - {<<: *study, name: head_start_between_1, simulate_effect: {block: head_start}}
  - {<<: *study, name: head_start_between_2, simulate_effect: {block: head_start}}
  - {<<: *study, name: head_start_between_3, simulate_effect: {block: head_start}}
  - {<<: *study, name: head_start_between_4, simulate_effect: {block: head_start}}
  - {<<: *study, name: head_start_between_5, simulate_effect: {block: head_start}}
  - {<<: *study, name: head_start_within_1, simulate_effect: {block: head_start, within: true, people: 24}}
  - {<<: *study, name: head_start_within_2, simulate_effect: {block: head_start, within: true, people: 24}}
  - {<<: *study, name: head_start_within_3, simulate_effect: {block: head_start, within: true, people: 24}}
  - {<<: *study, name: head_start_within_4, simulate_effect: {block: head_start, within: true, people: 24}}
  - {<<: *study, name: head_start_within_5, simulate_effect: {block: head_start, within: true, people: 24}}
  - {<<: *study, name: boundary_between_1, simulate_effect: {block: boundary}}
  - {<<: *study, name: boundary_between_2, simulate_effect: {block: boundary}}
  - {<<: *study, name: boundary_between_3, simulate_effect: {block: boundary}}
  - {<<: *study, name: boundary_between_4, simulate_effect: {block: boundary}}
  - {<<: *study, name: boundary_between_5, simulate_effect: {block: boundary}}
  - {<<: *study, name: boundary_within_1, simulate_effect: {block: boundary, within: true, people: 24}}
  - {<<: *study, name: boundary_within_2, simulate_effect: {block: boundary, within: true, people: 24}}
  - {<<: *study, name: boundary_within_3, simulate_effect: {block: boundary, within: true, people: 24}}
  - {<<: *study, name: boundary_within_4, simulate_effect: {block: boundary, within: true, people: 24}}
  - {<<: *study, name: boundary_within_5, simulate_effect: {block: boundary, within: true, people: 24}}
  - {<<: *study, name: ndt_between_1, simulate_effect: {block: ndt}}
  - {<<: *study, name: ndt_between_2, simulate_effect: {block: ndt}}
  - {<<: *study, name: ndt_between_3, simulate_effect: {block: ndt}}
  - {<<: *study, name: ndt_between_4, simulate_effect: {block: ndt}}
  - {<<: *study, name: ndt_between_5, simulate_effect: {block: ndt}}
  - {<<: *study, name: ndt_within_1, simulate_effect: {block: ndt, within: true, people: 24}}
  - {<<: *study, name: ndt_within_2, simulate_effect: {block: ndt, within: true, people: 24}}
  - {<<: *study, name: ndt_within_3, simulate_effect: {block: ndt, within: true, people: 24}}
  - {<<: *study, name: ndt_within_4, simulate_effect: {block: ndt, within: true, people: 24}}
  - {<<: *study, name: ndt_within_5, simulate_effect: {block: ndt, within: true, people: 24}}
