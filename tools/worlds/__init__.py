"""Simulated robots and their surroundings, stepped in batches."""
