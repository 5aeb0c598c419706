"""Problems and results as text, JSON, GitHub annotations and JUnit XML. Nothing here prints."""
