"""One module for each rule that has a fix, named like the rule's. Its `REPAIRS` are tried in order."""
