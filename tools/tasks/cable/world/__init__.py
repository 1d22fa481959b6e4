"""Many simulated vehicles over cables."""
