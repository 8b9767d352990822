import sys


def pytest_configure(config):
    if sys.platform == "darwin":  # Apple's Accelerate sets floating-point flags in products that are sound
        config.addinivalue_line("filterwarnings", "ignore:.* encountered in (matmul|dot|vecdot):RuntimeWarning")
