"""The paper's example classes."""
