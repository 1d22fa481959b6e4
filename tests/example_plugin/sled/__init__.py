"""An example plugin: a sled on omni wheels keeps up with a beacon, facing north."""
