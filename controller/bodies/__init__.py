"""Each body: its axes and its equations."""
