"""File formats: one module or folder reads or writes each."""
