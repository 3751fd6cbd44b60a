"""Pulling and pushing."""
