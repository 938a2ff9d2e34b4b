"""The PERCH tree, and the ancestor codes read from it."""
