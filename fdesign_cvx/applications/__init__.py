"""Bandits, active learning and reinforcement learning, explored by designs.

Every algorithm runs on your own environment. Those that design take ``exploration``: ``"exact"``, ``"greedy"``,
``"uniform"``, or a function from a class to a design. Any exception that ends one, Ctrl-C included, carries what was
already paid for as its ``observations``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
