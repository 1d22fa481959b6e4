"""The cable paper's learner and figures."""
