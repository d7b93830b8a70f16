"""Plugin discovery and the look-up of stages by name. Nothing here imports the numerical stack."""
