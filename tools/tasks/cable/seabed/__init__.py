"""What an emulated vehicle's camera sees."""
