# The defaults. README.md, beside this file, explains every key.
models: [HuggingFaceTB/SmolLM2-360M]
graphs: [grid-4x4]
data: []
activations: []
outdir: results
seed: 0
device: auto

walk:
  length: auto
  placements: 8
  noise: 0.01
  words: []
  windows: 8
  window_width: auto
  weighting: stationary

probe:
  tokenizer: auto
  dtype: auto
  batch_size: auto
  placements_per_job: 8

synthetic:
  dimension: 64
  layers: 8
  deep_layers: 24
  long_lengths: [2560, 25600, 256000]
  long_walks: 8
  weights: [0.5, 0.4, 0.05, 0.05]
  activation: identity
  residual: false
