"""Turns labelled boxes into furniture that looks like its label."""
