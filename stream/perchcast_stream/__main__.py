"""`python -m perchcast_stream` is the `perchcast` command."""

from perchcast_stream.cli import main

if __name__ == "__main__":
    main()
