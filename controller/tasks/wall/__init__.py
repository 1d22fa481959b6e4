"""Following a wall, by IR sensors."""
