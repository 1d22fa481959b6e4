"""The ways to run besides letting the policy drive: by hand, in shadow, and learning."""
