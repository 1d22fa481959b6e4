"""Many simulated wheeled robots among walls."""
