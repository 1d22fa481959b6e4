"""The work of `run`, `doctor` and `demo`, apart from their command lines."""
