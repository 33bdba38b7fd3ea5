"""The forward pass: batches of walks through a model, with our attention kernels."""
