"""A person as a backend. They are asked questions, and never see a schema."""
