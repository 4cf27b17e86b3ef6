"""The product timed beside the paper's loop, for `evolvenav bench`."""
