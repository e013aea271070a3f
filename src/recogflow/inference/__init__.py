"""Model-independent inference with Stan: compilation, sampling, diagnostics and stored draws."""
