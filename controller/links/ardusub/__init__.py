"""A vehicle that runs ArduSub, driven by its forward and yaw sticks."""
