"""What is made of stored runs: figures, animations and tables; and the reproduction of the pursuit paper."""
