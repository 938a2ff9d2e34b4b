import numpy as np


def segment(table, pieces, word, vectors, text, starts, ends):
    return np.zeros((min(1, len(vectors)), 2), np.int32)
