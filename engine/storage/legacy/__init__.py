"""Readers of the formats that earlier releases saved."""
