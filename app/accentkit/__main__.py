"""`python -m accentkit`."""

from accentkit.cli import main

if __name__ == "__main__":
    main()
