"""Spectrograms, excitations and envelopes."""
