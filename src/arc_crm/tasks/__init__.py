"""What a task of any family offers. Nothing above this layer asks which family it has."""
