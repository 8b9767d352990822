"""Numerical engines, one module each. Statuses, signs and tolerances are translated here and nowhere else."""
