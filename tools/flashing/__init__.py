"""Getting a policy from the laptop into a vehicle's store."""
