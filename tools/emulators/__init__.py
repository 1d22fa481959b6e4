"""Simulated robots behind their real protocols."""
