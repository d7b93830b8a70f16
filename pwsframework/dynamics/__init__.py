"""Dynamical models: lagged regressors, simulation, and the choice of a model that simulates well."""
