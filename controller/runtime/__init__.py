"""The realtime loop, and what keeps it safe."""
