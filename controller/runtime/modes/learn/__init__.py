"""`run --learn`: turning a few knobs of a policy while it drives, by a score that it measures."""
