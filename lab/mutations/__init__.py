"""Trains and fits what scores mutations."""
