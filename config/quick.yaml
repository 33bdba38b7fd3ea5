# `./run quick`: the random-walk study on one small model. See docs/reference/command.md.
models: [HuggingFaceTB/SmolLM2-135M]

walk:
  length: 1000
  placements: 5

synthetic: false
