"""What several rules and commands need to know about a pipeline."""
