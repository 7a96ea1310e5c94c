"""The review sheet: one HTML page on a rule file, for a person to read and sign."""
