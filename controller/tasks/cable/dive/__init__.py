"""A whole dive, from the surface to the cable and back: `run --dive`."""
