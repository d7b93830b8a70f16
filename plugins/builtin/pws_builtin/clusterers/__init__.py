"""From local models to labels."""
