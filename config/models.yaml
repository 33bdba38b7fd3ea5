# Six open models on the same walks, which are short enough for GPT-2.
models:
  - openai-community/gpt2
  - EleutherAI/pythia-160m
  - HuggingFaceTB/SmolLM2-135M
  - HuggingFaceTB/SmolLM2-360M
  - HuggingFaceTB/SmolLM2-1.7B
  - HuggingFaceTB/SmolLM3-3B
reference: models

walk:
  length: 1000
