"""The half of each task that runs on the vehicle. The rest is in tools/tasks."""
