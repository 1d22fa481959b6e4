"""The IR sensors' response, from a sweep toward a wall."""
