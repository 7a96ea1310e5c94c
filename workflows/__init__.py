"""Jobs that span several parts of rulestand. Import each from its own module."""
