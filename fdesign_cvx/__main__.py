"""``python -m fdesign_cvx`` is the ``fdesign`` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
