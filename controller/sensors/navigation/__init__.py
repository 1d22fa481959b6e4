"""What a vehicle tells of its own motion: depth, gyro, compass, altimeter and velocity."""
