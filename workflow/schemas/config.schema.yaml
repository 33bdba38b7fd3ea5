$schema: https://json-schema.org/draft/2020-12/schema
description: Types and limits of the config. The defaults are in config/config.yaml.
type: object
additionalProperties: false
properties:
  models:
    description: Hub ids, optionally id@revision, folders, or patterns of folders such as `run/checkpoint-*`.
    type: array
    items: {type: string, minLength: 1}
  graphs:
    description: Built-in graphs, such as grid-4x4, or files.
    type: array
    items: {type: string, minLength: 1}
  data:
    description: Tables of samples for attention PCA.
    type: array
    items: {type: string, minLength: 1}
  columns:
    description: The measurements in those tables, by heading or by number from 1. `not id` leaves one out.
    type: array
    items: {type: string, minLength: 1}
  header:
    description: Whether the first line of a table heads its columns. Under auto, its content decides.
    type: [boolean, string]
    enum: [auto, true, false]
  missing:
    description: What happens to a table's row that lacks a value.
    type: string
    enum: [refuse, drop]
  standardise:
    description: Whether each column of a table gets mean 0 and variance 1.
    type: boolean
  activations:
    description: Files (.npz, .pt, .safetensors) of states that were computed elsewhere.
    type: array
    items: {type: string, minLength: 1}
  activations_layer:
    description: The layer at which those files are judged, counted from 0 as saved, or from the end if negative. One for all, or one for each. With none, it is chosen.
    type: array
    items: {type: integer}
  findings:
    description: Python files with findings of your own.
    type: array
    items: {type: string, minLength: 1}
  outdir:
    description: The folder for results.
    type: string
    minLength: 1
  reference:
    description: The name of the recorded run that `verify` compares with, and that `record` writes.
    type: string
    pattern: ^[a-z][a-z0-9]*$
  seed:
    description: Every job derives its own seed from this one.
    type: integer
    minimum: 0
  device:
    description: auto, cpu, mps, cuda or cuda:N. Under auto, only language models use a GPU.
    type: string
    pattern: ^(auto|cpu|mps|cuda(:\d+)?)$
  walk:
    type: object
    additionalProperties: false
    properties:
      length:
        description: Words in a walk, or auto (2560, more for a large graph, less for a short context).
        type: [integer, string]
        pattern: ^auto$
        minimum: 8
        maximum: 1000000
      placements:
        description: Placements of the words on the nodes, each with walks of its own.
        type: integer
        minimum: 1
        maximum: 1000
      conditions:
        description: The walks that language models read, of clean, noisy and shuffled. It must have `clean`. Figures that need the others say so.
        type: array
        items: {type: string, enum: [clean, noisy, shuffled]}
      noise:
        description: The noisy walk's chance of a jump at each step.
        type: number
        minimum: 0
        maximum: 1
      words:
        description: The words to put on the nodes, or one file that lists them.
        type: array
        items: {type: string, minLength: 1}
      same_words:
        description: Whether the entries of `models` all read the same words. If not, each chooses as if alone.
        type: boolean
      windows:
        description: How many context windows to keep.
        type: integer
        minimum: 2
        maximum: 64
      window_width:
        description: Positions in a window, or auto (200, wider for a large graph).
        type: [integer, string]
        pattern: ^auto$
        minimum: 4
      weighting:
        description: The weight π of each word in the theory's matrix W, which is the walk's stationary law or the graph's Perron vector.
        type: string
        enum: [stationary, perron]
      weight:
        description: The column or attribute of a graph file that has the edges' weights, auto or none.
        type: string
        minLength: 1
      directed:
        description: With true, a graph file's edges are arrows. With false they go both ways. Under auto, one-way edges are refused.
        type: [boolean, string]
        enum: [auto, true, false]
      component:
        description: What happens to a disconnected graph file. With largest, its largest component is kept.
        type: string
        enum: [refuse, largest]
      kind:
        description: How a walk chooses its next step.
        type: string
        enum: [simple, lazy, non-backtracking]
      file:
        description: A file of your own walks, one to a line, or none.
        type: string
        minLength: 1
  prompt:
    type: object
    additionalProperties: false
    properties:
      separator:
        description: The text between two words, of one character or more.
        type: string
        pattern: '[\s\S]'
      prefix:
        description: Text before the walk. In a chat, the user's message.
        type: string
      chat:
        description: Whether the walk is the assistant's reply in the tokenizer's chat template.
        type: boolean
      bos:
        description: Whether a BOS (beginning-of-sequence) token comes first. Under auto, if the tokenizer has one, or in a chat as its template says.
        type: [boolean, string]
        enum: [auto, true, false]
      names:
        description: Whether the model reads the nodes' own names even where they take several tokens.
        type: boolean
      leading_space:
        description: Whether the first word follows a space if the others do.
        type: boolean
  probe:
    type: object
    additionalProperties: false
    properties:
      tokenizer:
        description: A hub id or folder to take the tokenizer from, or auto (each model's own).
        type: string
        minLength: 1
      dtype:
        description: The precision of the weights.
        type: string
        enum: [auto, float32, bfloat16, float16]
      memory:
        description: The most gigabytes that a model's weights may take on their device. Beyond that, or beyond the free memory, its blocks are streamed.
        type: [number, string]
        pattern: ^auto$
        exclusiveMinimum: 0
      batch_size:
        description: Walks in one forward pass, or auto.
        type: [integer, string]
        pattern: ^auto$
        minimum: 1
      placements_per_job:
        description: Placements that one cluster job reads. Fewer spread a study over more jobs.
        type: integer
        minimum: 1
      full_width:
        description: Whether records keep word means in the model's own coordinates, for those who need directions.
        type: boolean
      adopt:
        description: Whether records that an earlier release measured are used. If not, they are measured afresh.
        type: boolean
  synthetic:
    type: [object, boolean]
    additionalProperties: false
    properties:
      dimension:
        description: The size of a token's state.
        type: integer
        minimum: 2
        maximum: 4096
      layers:
        description: The model's depth.
        type: integer
        minimum: 1
        maximum: 256
      deep_layers:
        description: The depth for the figures of the two limits.
        type: integer
        minimum: 2
        maximum: 256
      long_lengths:
        description: Walk lengths for the figures of the two limits.
        type: array
        minItems: 1
        items: {type: integer, minimum: 8, maximum: 10000000}
      long_walks:
        description: Walks of each of those lengths.
        type: integer
        minimum: 1
        maximum: 1000
      weights:
        description: The weights of attention types A, B, O and T; or those by layer; or by layer and head.
        type: array
        minItems: 1
        items:
          type: [number, array]
          minimum: 0
          items:
            type: [number, array]
            minimum: 0
            items: {type: number, minimum: 0}
      activation:
        description: The map σ after each layer's attention.
        type: string
        enum: [identity, linear, normalise, feedforward]
      residual:
        description: Whether each token adds its own state.
        type: boolean
  figures:
    type: object
    additionalProperties: false
    properties:
      width:
        description: auto (each figure's own), or inches. Text keeps its size, and panels move to further rows.
        type: [number, string]
        pattern: ^auto$
        minimum: 3
        maximum: 20
      headings:
        description: Whether a figure has its subject and its headings written above it.
        type: boolean
      panels:
        description: Panels to be saved by themselves too, such as geometry.c.
        type: array
        items: {type: string, pattern: '^[\w.-]+\.[a-z]$'}
      columns:
        description: >-
          The columns of comparison.tex, of context, layer, alignment, own_word_alignment,
          distance_correlation, accuracy and kl.
        type: array
        minItems: 1
        items:
          type: string
          enum: [context, layer, alignment, own_word_alignment, distance_correlation, accuracy, kl]
  pca:
    $ref: pca.schema.yaml
  extended:
    $ref: extended.schema.yaml
  training:
    $ref: training.schema.yaml
