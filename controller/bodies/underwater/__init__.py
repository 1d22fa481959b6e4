"""An underwater vehicle that is steered in surge and yaw."""
