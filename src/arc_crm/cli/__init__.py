"""The command line. It parses, calls the library and prints. Commands import what they need when they run."""
