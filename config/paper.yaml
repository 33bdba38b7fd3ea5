# The authors' settings. The model is gated. Without a GPU, add `--config device=auto`.
models: [meta-llama/Llama-3.1-8B]
device: cuda

walk:
  length: 2560
  placements: 32

pca:
  infinite: {step: 0.001}
  softmax: {step: 0.0001, batch: 256}
  linear: {step: 0.0001, batch: 256}
  wishart: {covariances: 100, prompts: 100}
  limits: {prompts: 1024, samples: 50000}
  sweeps:
    lengths: [3, 5, 7, 10, 12, 15, 17, 20, 22, 25, 27, 30, 32, 35, 37, 40, 42, 45, 47, 50]
    step: 0.0001
    steps: 5000
    batch: 256
    dimensions: [3, 8, 13, 18, 23, 28, 33, 38, 43, 48, 53, 58, 63, 68, 73, 78, 83, 88, 93, 98]

# The graphs and pooling of Park et al., arXiv 2501.00070.
extended:
  model: meta-llama/Llama-3.1-8B
  length: 2560
  placements: 8
  pooled_walks: all
  scaling_graphs: [grid-4x4, grid-5x5, grid-6x6, grid-7x7, grid-8x8, grid-10x10]
  ablated_shares: [0.002, 0.004, 0.008, 0.016, 0.031]
  scaling_models: []
