"""Which rules of a registry its fixtures test, and writing cases for the rest."""
