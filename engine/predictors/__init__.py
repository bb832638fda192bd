"""Trained predictors and their features."""
