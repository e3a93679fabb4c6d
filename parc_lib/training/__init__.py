"""What training a generator and training a tracker share."""
