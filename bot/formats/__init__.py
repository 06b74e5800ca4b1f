"""Conversions that exports and APIs share, so that a post is the same by either route."""
