"""What users ask for: separate, learn a voice, score."""
