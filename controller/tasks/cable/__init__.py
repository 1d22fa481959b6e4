"""Following a cable on the seabed, by camera."""
