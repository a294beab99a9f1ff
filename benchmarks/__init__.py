"""Sources of facts, one subpackage each. Internal."""
