"""`python -m interp.cli` is `llpoison`."""

from interp.cli import main

if __name__ == "__main__":
    main(prog_name="llpoison")
