"""Kernels for the local models."""
