"""Reading tables, writing results, and saving models."""
