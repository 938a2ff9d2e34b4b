"""The Bag-of-Concepts paper's study, on any corpus: concept source × resolution × number of topics."""
