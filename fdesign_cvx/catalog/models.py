"""Common dose-response and kinetic models."""
