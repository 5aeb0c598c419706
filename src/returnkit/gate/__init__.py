"""The checks of a whole registry: its roster, its schemas and its fixtures."""
