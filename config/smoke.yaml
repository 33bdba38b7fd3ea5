# Every rule on a real model, at sizes too small to judge the papers by.
models: [HuggingFaceTB/SmolLM2-135M]

walk:
  length: 256
  placements: 4

synthetic:
  long_lengths: [1280, 5120]
  long_walks: 4
