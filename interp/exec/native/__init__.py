"""Hot code as native code. docs/exec.md has the design, and `tier` is the way in."""
