"""The server that the user owns. It receives finished records, and knows nothing about agents."""
