"""The cable task on the laptop."""
