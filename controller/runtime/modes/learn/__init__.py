"""Learning rules that the laptop's trainers and the vehicle share."""
