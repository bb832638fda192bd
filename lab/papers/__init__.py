"""Trains the papers' predictors."""
