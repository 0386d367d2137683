"""Each row's probability given all the others, from one fit."""
