"""Function classes. Each is an oracle: under these weights, which differences are hardest?"""
