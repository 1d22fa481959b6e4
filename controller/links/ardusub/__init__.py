"""A vehicle that runs ArduSub, driven by its sticks."""
