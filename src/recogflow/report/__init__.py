"""HTML pages. They read result tables and compute no statistics."""
