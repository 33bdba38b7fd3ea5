type: object
additionalProperties: false
properties:
  loops:
    description: The settings, each of which is a word's chance of an edge to itself.
    type: array
    minItems: 1
    maxItems: 6
    items: {type: number, minimum: 0, maximum: 1}
  seeds:
    description: Models trained in each setting. They are the replicates, so a verdict needs four.
    type: integer
    minimum: 1
    maximum: 1000
  family:
    description: Whether the training graphs' edges are independent, or join near points in a square.
    type: string
    enum: [random, geometric]
  steps:
    description: Training steps, of 1024 tokens each.
    type: integer
    minimum: 1
  blocks:
    description: A model's blocks.
    type: integer
    minimum: 1
    maximum: 64
  width:
    description: The size of its states.
    type: integer
    minimum: 8
    maximum: 2048
  heads:
    description: The heads in a block.
    type: integer
    minimum: 1
  placements:
    description: Word placements on which each checkpoint is tested.
    type: integer
    minimum: 4
    maximum: 100
  checkpoints:
    description: The checkpoints of your own runs, such as `run/checkpoint-*`. With these, nothing is trained.
    type: array
    items: {type: string, minLength: 1}
