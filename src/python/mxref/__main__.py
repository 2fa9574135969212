"""`python -m mxref` is the `mxref` command."""

from mxref_command import main

if __name__ == "__main__":
    main()
