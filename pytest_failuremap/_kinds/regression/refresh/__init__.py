"""Renews regression contracts as the code and its tests move on."""
