"""What agents really send: counts over many returns, and what to do about them."""
