"""A registry's versions as a static site."""
