"""The half of each task that runs on the laptop: its world, training and measures."""
