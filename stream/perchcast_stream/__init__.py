"""The Perchcast service and command line. Nothing here is a public Python API."""
