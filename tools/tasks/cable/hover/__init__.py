"""The laptop's half of the cable task with four axes."""
