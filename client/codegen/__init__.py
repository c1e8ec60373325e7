"""Writes the models, methods and errors of the client from the OpenAPI document."""
