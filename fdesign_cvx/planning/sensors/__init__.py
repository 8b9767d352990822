"""Few runs on a linear class with a ridge, which is a Gaussian prior: greedy plans, quick moves, and proofs.

All of it works with the covariances of the few chosen points, not with the information matrix of the many features.
"""
