# The best predictor in models.yaml, on long walks. With under 16 GB of memory free, it is streamed.
models: [HuggingFaceTB/SmolLM3-3B]
synthetic: false
reference: large

walk:
  length: 2560
  placements: 8
