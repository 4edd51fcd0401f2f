"""The rules, and the language in which a contract writes its own."""
