"""The page that shows a run as it goes."""
