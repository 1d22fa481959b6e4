"""From camera frames to where the cable lies on the bottom."""
