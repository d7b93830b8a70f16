"""Labellings for the refiner to start from."""
