"""The paper's Algorithm 1, its latent limit, and controls that learn nothing."""
