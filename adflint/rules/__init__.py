"""One module for each rule. A module is found by its name, which is the rule's with underscores."""
