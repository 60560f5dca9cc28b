"""`verify_model(deployed=...)`: compare the outputs of an exported or ported model with the model's own."""
