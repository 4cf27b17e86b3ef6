"""From episodes to training batches: the dataset mixture, augmentation, labels and collation."""
