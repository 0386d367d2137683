"""What is wrong with a fit: its statistics, and their wording."""
