"""Documents that a schema accepts, and documents that tell two schemas apart."""
