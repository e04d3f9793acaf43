"""From readings to the files that people are handed."""
