"""Starting the Python of skills and sensors: how it is loaded, and the process that it gets."""
