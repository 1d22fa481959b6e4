"""Trainers, and the scoring of what they produce."""
