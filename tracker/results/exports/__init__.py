"""Results in other tools' formats, one to a module. Each has `write(labels, path)`."""
