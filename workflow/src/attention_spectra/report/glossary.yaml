# The report's glossary: under each heading, terms and their meanings.
# typeset.py turns ρ_A into a subscript and D^(−1/2) into a superscript.
Verdicts:
  Subject: What a claim is tested on, such as one model reading one graph.
  Measured: The value of the quantity that the claim's criterion names.
  Replicate: One independent repeat, such as a placement of the words or a training run.
  Interval: The 95% interval of the measured value over the replicates. For a claim about every run, it is their whole range.
  "Null": The value that the measured quantity would have without the claimed effect. Where a figure shows a percentile of it, the legend says so.
  Control: The value that a stand-in reaches, which lacks what is claimed. If it does as well, the verdict says little about the mechanism.
  Log–log slope: The power at which one quantity follows another. A slope of −1/2 in k means a fall as 1/√k.
  R²: The share of a quantity's variance that a prediction explains.
Transformers:
  Token, state: A token is one unit of the input, here usually a word. Its state, or representation, is the vector that the model holds for it. A word of several tokens has its last token's state.
  Attention, head: A head replaces each token's state by a weighted mean over tokens. Its attention is those weights.
  Block, layer: A block is attention followed by a feed-forward network, and both add to the state. Layer 0 is the input's embedding, and layer l the output of block l.
  Residual: The token's own state, added back to what attention gives.
  Sink: A token at the start of the text on which heads rest their attention, whatever the words.
  Induction head: A head that attends to what followed the current word earlier on.
  Eigenvector, eigenvalue: A direction that a matrix only stretches, and the factor by which it does. A spectral method works by finding them.
  PC, PCA, SVD: The principal components (PC) are the directions in which data vary most, and the eigenvectors of their covariance. Principal component analysis (PCA) finds them, as by the singular value decomposition (SVD).
Random walks on a graph:
  Walk: A text that lists every word once (the opening list), and then moves from each word to a random neighbour in the graph.
  Predecessors, successors: On a directed graph, the words with an arrow to a word, and those to which its arrows lead.
  Placement: One assignment of words to the graph's nodes.
  Context, window: The context is the number of words read so far. A window is the stretch of the walk over which each word's states are averaged.
  Modes, low modes: The graph's modes are the eigenvectors of M. The low modes are the smoothest ones after the first, which differ least between neighbours. Used as coordinates, they draw the graph.
  Alignment: How well the leading principal components of the words' mean states match the low modes, from 0 to 1. It is the mean squared cosine of the angles between the two spaces.
  Own-word alignment: The same, for the part of each state that is due to the word itself once the previous word's part is regressed out.
  Gain: What a part of the model adds to the logarithm of the low modes' power over the high modes'.
  Scored layer: The layer at which a placement is judged, chosen as the best one on the other placements.
  Power, energy: A mode's power is the squared size of the states along it. Energy sums the squared distances between neighbours' states, so it is low when they are smooth.
  Low-pass: A filter is low-pass if it leaves a mode less power the rougher it is, down to the checkerboard, whose eigenvalue is −1.
  Accuracy: The probability that the model gives to the current word's neighbours as the next word.
  Synthetic model: The paper's simplified transformer, whose attention is given and not learnt.
  Latent: The state that a word's tokens approach in the synthetic model, as the context grows.
  Shuffled walk: The same words in random order, and so without the graph.
  Previous-token control: A stand-in that learns nothing. It adds a random vector for the previous word to one for the current word, which is enough to draw the graph. It is Andy Arditi's “neighbor mixing”.
  Bigram counter: A stand-in that predicts the commonest successor so far.
  Nice, reflects: Attention is nice if it gives early tokens no more than a constant times their even share. It reflects a function if its weight on each word settles to a limit that depends on the current word alone.
  c, n, k: The number of words in the graph, the walk's length, and a token's position in it.
  A, e_i: The graph's adjacency matrix, which holds the weight of each edge, and its eigenvectors.
  π: The share of its time that a long walk spends on each word.
  W, D, M: W is A with each edge weighted by π at both ends. D is diagonal and holds the row sums of W. M = D^(−1/2) W D^(−1/2).
  f_i, λ_i, q: The eigenvectors of M, their eigenvalues from the largest down, and the number of low modes.
  Types A, B, O, T: Attention to the same word (A), to its neighbours (B), to all words (O), and to the first token or sink (T).
  ρ_A, ρ_B, ρ_O, ρ_T: The share of attention of each type.
  σ: The map that the synthetic model applies to each state after attention.
  ψ: The constant in the bounds that define nice and reflects. Smaller is closer to the paper's assumption.
  β: The slope of log edge length on log degree in a drawing. Above 0, nodes with few neighbours are drawn inward.
  ε: The noise, which is the probability that a step jumps to any word.
Attention as PCA:
  Prompt, L, d: A prompt is L independent Gaussian tokens X of dimension d. The infinite prompt is the limit L → ∞.
  Σ, σ_i, u_i: The tokens' covariance matrix, its eigenvalues from the largest down, and its eigenvectors. The first principal component is u_1.
  μ, λ: The head's one vector of parameters, and the fixed factor on its attention scores.
  Softmax head, linear head: The first turns its scores into weights that sum to 1. The second uses them as they are.
  Risk: The mean squared error with which the head reconstructs a token.
  t, a, b, κ: t = tr Σ, the sum of the variances; a = μᵀΣμ; b = μᵀΣ²μ; and κ = λa, the sharpness of the attention.
  α_i: The length of μ at the critical point along u_i.
  Critical point, saddle, Hessian: At a critical point the risk's gradient is 0. The Hessian, its matrix of second derivatives, tells minima from saddles. A strict saddle has a direction that curves downhill.
  SGD, gradient flow: Stochastic gradient descent trains on random prompts. Gradient flow is its limit for exact gradients and small steps.
  Cosine: Of the angle between two directions. Its absolute value is 1 when they are parallel.
  Oja's flow, w: A classical rule that turns a vector w towards the first principal component. Here w = Σ^(1/2) μ.
  Wishart, V, v, θ, ξ, n: Each prompt gets its own covariance, drawn from a Wishart law with n degrees of freedom and scale V = ξ²I + θvvᵀ. The spike v is the direction that they share, θ its strength, and ξ² the variance in other directions.
  W₂: The Wasserstein distance between two distributions, which is how far mass must move to turn one into the other.
  Monte Carlo: An estimate by averaging over random samples.
  ‖x‖, xᵀ, I: The length of x, its transpose, and the identity matrix.
