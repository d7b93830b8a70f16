"""Step 3: a model of each mode."""
