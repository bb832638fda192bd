"""Finds homologs: the ladder, its programs, the remote server and databases."""
