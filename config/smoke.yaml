# Every rule on a real model, at sizes too small to judge the papers by.
models: [HuggingFaceTB/SmolLM2-135M]

walk:
  length: 256
  placements: 4

synthetic:
  long_lengths: [1280, 5120]
  long_walks: 4

pca:
  runs: 6
  dimension: 3
  infinite: {steps: 500}
  softmax: {steps: 300, batch: 8}
  linear: {other_lengths: [12], steps: 300, check_prompts: 50000}
  wishart: {steps: 200, covariances: 8}
  limits: {lengths: [10, 30, 100], prompts: 32, samples: 1000}
  sweeps: {lengths: [3, 12], steps: 200, dimensions: [3, 8], dimension_steps: 300, dimension_runs: 6}
  tables: {steps: 100}

extended:
  length: 128
  placements: 2
  pooled_walks: 1
  emergence_graphs: [grid-4x4]
  scaling_graphs: [grid-3x3, grid-4x4]
  irregular_graphs: [grid-4x4]
  noise_levels: [0, 0.5]
  scaling_models: []
