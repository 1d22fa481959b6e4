"""Following a cable with four axes: its measurement, navigation, state and loops."""
