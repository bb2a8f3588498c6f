"""What runs inside the Harbor containers. Each entry module imports only what its own image holds."""
