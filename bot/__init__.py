"""Mynah learns how someone writes and posts in their voice."""
