"""Measurements in, profile values out."""
