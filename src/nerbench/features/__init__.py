"""Word, knowledge and document features, and the templates that make arrays of them."""
