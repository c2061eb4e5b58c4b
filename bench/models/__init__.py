"""Whole models beside PyTorch. From bench/, run `python3 -m models.compare`."""
