"""The estimator that composes the stages."""
