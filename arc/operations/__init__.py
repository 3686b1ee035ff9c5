"""What is done with a whole home: making it, ticking it, explaining it, and keeping it well."""
