"""The one solver: it bends poses until they best meet a list of terms."""
