"""What a text is about, worked out from its words alone. No model is involved."""
