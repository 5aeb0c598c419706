"""Problems and results as text and as JSON. Nothing here prints."""
