# Both papers, with the real trials of Experiment 6 in place of their stand-in, and one more public
# data set. Both are downloaded. Run it with: ./run --configfile config/public.yaml
seed: 1

ranking:
  # Parks & Yonelinas (2009). The pooled counts are solved from Kellen & Klauer's Table 2.
  - name: parks2009
    counts: resource:parks_yonelinas2009/aggregate.csv
    source: reconstructed
    reproduces: kellen2011
  - name: parks2009_simulated
    simulate: {people: 40}
    reproduces: kellen2011

kellen2011: {pooled: parks2009, individuals: parks2009_simulated, condition: Item}

mst:
  - name: e1
    label: E1
    description: After Stark et al., set 1
    reproduces: e1
    simulate: {like: e1}
    models: [paper]
  - name: e2
    label: E2
    description: After Stark et al., set 2
    reproduces: e2
    simulate: {like: e2}
    models: [paper]
  - name: e3
    label: E3
    description: After Stark et al., set 3
    reproduces: e3
    simulate: {like: e3}
    models: [paper]
  - name: e4
    label: E4
    description: After Stark et al., set 4
    reproduces: e4
    simulate: {like: e4}
    models: [paper]
  - name: e5
    label: E5
    description: After Noh et al., lifespan
    reproduces: e5
    simulate: {like: e5}
    models: [paper]
  - name: e6
    label: E6
    description: Wahlheim et al. (2022), lifespan
    reproduces: e6
    trials: download:wahlheim2022/mst_fmri_test.csv
    columns:
      participant: Subject
      stimulus: ItemType
      response: TestObj.RESP
      rt: TestObj.RT
      lure_bin: LureBin
    stimuli: {repeat: [Repeated], lure: [Lure], foil: [Foil]}
    responses: {old: [v], similar: [b], new: [n]}
    rt_unit: ms
    deadline: 2.0
    # The file has 72 people, and the paper uses the 62 of OpenNeuro ds003871.
    exclude_ids: ["1025", "1031", "2005", "2009", "2014", "2015", "2033", "2034", "2036", "2040"]
    group_ids: {younger: ["1*"], older: ["2*"]}
    # Ages in years are not public. If you have them, in the columns participant and age:
    # participants: data/e6_participants.csv
    models: [paper, stimulus]
    analyses:
      - {name: age_group, outcomes: [ldi, rec], formula: "~ group"}
    hierarchical:
      - {name: age_group, model: stimulus, formula: "~ group"}
    connectivity:
      # The paper's matrices are not shipped, so these are noise with a few planted edges.
      simulate:
        planted:
          - {regions: [HIP-head-m-lh, HIP-head-m-rh], measure: ldi, r: 0.6}
          - {regions: [HIP-tail-lh, HIP-tail-rh], measure: ldi, r: -0.6}
          - regions: [17Networks_RH_DefaultB_AntTemp_1, 17Networks_LH_DefaultB_PFCd_1]
            measure: ldi
            r: 0.75
          - regions: [17Networks_RH_DefaultB_AntTemp_1, 17Networks_LH_DefaultB_Temp_2]
            measure: ldi
            r: 0.75
      networks: [hippocampus, hippocampus_default_mode]
    # With the authors' matrices (osf.io/f6vg8), saved as one table a person, use this instead.
    # The shipped networks use the atlases' own region names: see docs/connectivity.md.
    # connectivity:
    #   kind: matrices
    #   files: "data/rsfc/{participant}.tsv"
    #   values: z
    #   networks: [hippocampus, hippocampus_default_mode]
  - name: e7a
    label: E7a
    description: After Kirwan, immediate test
    reproduces: e7a
    simulate: {like: e7a}
    models: [paper]
  - name: e7b
    label: E7b
    description: After Kirwan, a week's delay
    reproduces: e7b
    simulate: {like: e7b, retest_of: e7a}
    models: [paper]
  # Not in either paper: a continuous MST, from OpenNeuro ds002168.
  - name: nash2021
    label: Nash et al.
    description: Nash et al. (2021)
    trials: download:nash2021
    format: bids
    columns: {lure_bin: similarity_bin}
    deadline: 1.75
    models: [paper]

pools:
  - {name: e1-4, label: E1–E4, studies: [e1, e2, e3, e4]}

retests:
  - name: e7
    label: E7
    first: e7a
    second: e7b
    note: The second test follows a week's delay, so a change mixes forgetting with unreliability.

banavar2024:
  model: paper
  studies: [e1, e2, e3, e4, e5, e6, e7a, e7b]
  samples: [e1-4, e5, e6, e7a, e7b]
  correlations: [e1-4, e5, e6]
  lifespan: [e5, e6]
  retest: e7
  connectivity: {study: e6}
