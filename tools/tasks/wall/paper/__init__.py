"""The wall paper's learner and figures."""
