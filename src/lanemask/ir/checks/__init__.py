"""The rules of well-formed IR. Each function returns what is wrong, or "" if nothing is."""
