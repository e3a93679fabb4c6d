"""Writing files whole, settings files, run folders and the files that ship with the package."""
