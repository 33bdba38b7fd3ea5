# The defaults. README.md, beside this file, explains every key.
models: [HuggingFaceTB/SmolLM2-360M]
graphs: [grid-4x4]
data: []
columns: []
header: auto
missing: refuse
standardise: false
activations: []
activations_layer: []
findings: []
outdir: results
reference: default
seed: 0
device: auto

walk:
  length: auto
  placements: 8
  conditions: [clean, noisy, shuffled]
  noise: 0.01
  words: []
  same_words: true
  windows: 8
  window_width: auto
  weighting: stationary
  weight: auto
  directed: auto
  component: refuse
  kind: simple
  file: none

prompt:
  separator: " "
  prefix: ""
  chat: false
  bos: auto
  names: false
  leading_space: true

probe:
  tokenizer: auto
  dtype: auto
  memory: auto
  batch_size: auto
  placements_per_job: 8
  full_width: false
  adopt: true

figures:
  width: auto
  headings: true
  panels: []
  columns: [context, layer, alignment, own_word_alignment, distance_correlation, accuracy]

synthetic:
  dimension: 64
  layers: 8
  deep_layers: 24
  long_lengths: [2560, 25600, 256000]
  long_walks: 8
  weights: [0.5, 0.4, 0.05, 0.05]
  activation: identity
  residual: false

# The authors' models, with ten times their step and smaller batches. paper.yaml has theirs.
pca:
  runs: 10
  dimension: 5
  infinite:
    lam: 0.01
    step: 0.01
    steps: 3000
  softmax:
    length: 100
    lam: 0.1
    step: 0.001
    steps: 3000
    batch: 32
  linear:
    length: 6
    other_lengths: [3, 24]
    lam: 0.06
    step: 0.001
    steps: 5000
    batch: 32
    check_prompts: 200000
  wishart:
    degrees: 10
    noise: 1.0
    spike: 2.0
    length: 100
    lam: 0.001
    step: 0.005
    steps: 1000
    covariances: 32
    prompts: 1
  limits:
    lengths: [10, 30, 100, 300, 1000, 3000, 10000]
    prompts: 128
    samples: 6000
  sweeps:
    lengths: [3, 6, 12, 25, 50]
    step: 0.001
    steps: 3000
    batch: 32
    dimensions: [3, 8, 18, 48, 98]
    dimension_steps: 5000
    dimension_runs: 50
  tables:
    components: 3
    runs: 5
    length: 100
    steps: 1000
    batch: 16

extended:
  model: HuggingFaceTB/SmolLM2-135M
  graph: grid-4x4
  length: 1000
  placements: 8
  pooled_walks: 4
  window: 50
  emergence_graphs: [grid-5x5, ring-10, honeycomb-3x3]
  scaling_graphs: [grid-3x3, grid-4x4, grid-5x5, grid-6x6]
  irregular_graphs: [random-10-0, random-10-1, random-10-2]
  direction_graph: kautz-12
  ablation: mean
  ablated_shares: [0.03]
  ablated_heads: []
  noise_levels: [0, 0.05, 0.1, 0.2, 0.35, 0.5]
  scaling_models: [openai-community/gpt2]

training:
  loops: [0, 0.2, 1]
  seeds: 5
  family: random
  steps: 1500
  blocks: 4
  width: 48
  heads: 2
  placements: 16
  checkpoints: []
