"""What a Git change does to a library, and whether it may."""
