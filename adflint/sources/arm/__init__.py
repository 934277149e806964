"""Azure Resource Manager templates."""
