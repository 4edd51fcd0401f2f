"""The plain data that every other part passes around, and how it reads as text."""
