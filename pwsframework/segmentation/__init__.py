"""Finding where a series changes, by running the pipeline along time."""
