"""The two papers' experiments, rerun."""
