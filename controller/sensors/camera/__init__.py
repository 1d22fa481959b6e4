"""The camera: its sources, its geometry, and motion seen through it."""
