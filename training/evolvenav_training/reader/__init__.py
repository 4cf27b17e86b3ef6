"""Fitting the reader of instructions."""
