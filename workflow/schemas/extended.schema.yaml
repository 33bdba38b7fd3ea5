type: object
additionalProperties: false
properties:
  model:
    description: The model of the experiments, as a hub id or a folder.
    type: string
    minLength: 1
  graph:
    description: The graph of the experiments that need only one.
    type: string
    minLength: 1
  length:
    description: Words in a walk.
    type: integer
    minimum: 32
    maximum: 1000000
  placements:
    description: Word placements in each condition.
    type: integer
    minimum: 1
    maximum: 1000
  pooled_walks:
    description: Walks pooled in a placement, or all (one for each start word).
    type: [integer, string]
    pattern: ^all$
    minimum: 1
  window:
    description: Positions in a window of pooled walks.
    type: integer
    minimum: 4
  emergence_graphs:
    description: The graphs of `emergence`. A ring is sampled as pairs.
    type: array
    minItems: 1
    items: {type: string, minLength: 1}
  scaling_graphs:
    description: The graphs of `transition_scaling`.
    type: array
    minItems: 1
    items: {type: string, minLength: 1}
  irregular_graphs:
    description: The graphs of `rival_operators`.
    type: array
    minItems: 1
    items: {type: string, minLength: 1}
  direction_graph:
    description: The directed graph of `direction`.
    type: string
    minLength: 1
  ablation:
    description: Whether `head_ablation` sets heads to their means or to zero.
    type: string
    enum: [mean, zero]
  ablated_shares:
    description: The shares of all heads that `head_ablation` switches off, for each kind.
    type: array
    minItems: 1
    items: {type: number, exclusiveMinimum: 0, maximum: 1}
  ablated_heads:
    description: Numbers of heads, in place of those shares. For a hybrid model, any beyond the heads of its attending blocks are left out.
    type: array
    items: {type: integer, minimum: 1}
  noise_levels:
    description: The values of ε in `noise_sweep`.
    type: array
    minItems: 1
    items: {type: number, minimum: 0, maximum: 1}
  scaling_models:
    description: Further models for `model_scaling`, which also takes those in `models`.
    type: array
    items: {type: string, minLength: 1}
