"""The page that plays a model, and its local server."""
