"""What a kind implements, and how files become contracts and contracts become checks."""
