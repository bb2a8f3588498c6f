"""Running many episodes, keeping them, and reporting on them."""
