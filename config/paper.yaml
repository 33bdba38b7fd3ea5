# The authors' settings. The model is gated, and needs a GPU with 24 GB.
models: [meta-llama/Llama-3.1-8B]
device: cuda

walk:
  length: 2560
  placements: 32
