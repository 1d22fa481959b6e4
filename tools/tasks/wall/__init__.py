"""The wall task on the laptop."""
