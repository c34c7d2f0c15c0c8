"""The multilayer perceptron of every game: how it is stored, played and trained.

`layout` defines the stored vector, and `passes` evaluates it for one input. Neither imports NumPy. `compiled` lets
compiled code call both. `batched` and `training` are for learners.
"""
