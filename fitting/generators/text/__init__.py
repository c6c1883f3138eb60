"""Mentions in text: a name, its context, and sometimes a document, a type and aliases."""
