"""Step 2: the boundaries between modes."""
