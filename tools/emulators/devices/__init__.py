"""Each link's far end, as its firmware behaves."""
