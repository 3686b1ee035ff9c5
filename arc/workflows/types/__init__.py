"""The types that come with Arc. Each file is written as a user's would be."""
