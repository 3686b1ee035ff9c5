"""Running the Python of skills and sensors: whose it is, how it is loaded, and what it is handed."""
