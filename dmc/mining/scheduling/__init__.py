"""Dividing the search into short tasks, running them, and recording what is done."""
